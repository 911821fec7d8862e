/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pairing the exits of a timed function with its entries. For the trigger thread only,
 * which must report in order of time.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_CALLS_H
#define __PERF_SNAPSHOT_TRIGGER_CALLS_H

#include "snapshot/stack/late-calls.h"
#include "snapshot/trigger/deadline.h"

#define SNAPSHOT_CALLS_MAX	131072

/* Where a thread is, at some instant. */
struct snapshot_stack_point {
	u32 pid;
	u32 tid;
	u64 goroutine;	/* 0 outside Go */
	u64 frame;	/* the stack pointer; in Go, its distance from the top, as stacks move */
	u64 time;
	union perf_event *sample;	/* the sample that this was read from, or NULL */
	struct snapshot_probe_regs place;	/* of the probe */
	u64 trapped;	/* when it began to wait in the probe's trap, or 0 */
};

/* The open calls of one function. */
struct snapshot_calls {
	u64 threshold;			/* a call that lasts longer is overdue */
	struct hashmap calls;		/* by process, goroutine and frame */
	struct hashmap groups;	/* the calls of each process, and of each thread or goroutine */
	struct list_head running;	/* by deadline */
	struct snapshot_overdue unreported;	/* one that has ended already, or zeroes */
	u32 ended[64];			/* processes whose main thread has just exited */
	struct snapshot_durations durations;	/* of the calls that have ended */
};

void snapshot_calls__init(struct snapshot_calls *calls, u64 threshold);
void snapshot_calls__clear(struct snapshot_calls *calls);

/*
 * Begin a call, and end any that was open in that frame. With @caller_probed, its return will be
 * seen even after a tail call. Returns -ENOSPC if it cannot be timed.
 */
int snapshot_calls__enter(struct snapshot_calls *calls, const struct snapshot_stack_point *at,
			  bool caller_probed);

/*
 * Note that the next entry in this frame is the same call. The function jumps back to its entry:
 * in a loop, or in Go once its stack has grown.
 */
void snapshot_calls__repeat(struct snapshot_calls *calls, const struct snapshot_stack_point *at);

/* End a call. An exit whose entry was not seen is ignored. */
void snapshot_calls__leave(struct snapshot_calls *calls, const struct snapshot_stack_point *at);

/*
 * A call goes on in another function. Returns true if that ends its timing, since its return will
 * not be seen.
 */
bool snapshot_calls__tail_call(struct snapshot_calls *calls, const struct snapshot_stack_point *at);

/* Note where an exception or a longjmp() sets out. */
void snapshot_calls__throw(struct snapshot_calls *calls, const struct snapshot_stack_point *at);

/* End the calls that an exception or a longjmp() has unwound. Those of other fibers go on. */
void snapshot_calls__land(struct snapshot_calls *calls, const struct snapshot_stack_point *at);

/* @exited is false if the thread is new, and may have the tid of an old one. */
void snapshot_calls__forget_thread(struct snapshot_calls *calls, u32 pid, u32 tid,
				   bool exited);

void snapshot_calls__forget_process(struct snapshot_calls *calls, u32 pid);

/* The earliest deadline, or UINT64_MAX. */
u64 snapshot_calls__next(const struct snapshot_calls *calls);

/* Take one call that is overdue, if there is one. */
bool snapshot_calls__expire(struct snapshot_calls *calls, u64 now,
			    struct snapshot_overdue *overdue);

#endif /* __PERF_SNAPSHOT_TRIGGER_CALLS_H */
