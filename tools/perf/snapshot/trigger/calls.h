/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pairing the exits of a timed function with its entries. For the trigger thread only,
 * which must report in order of time.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_CALLS_H
#define __PERF_SNAPSHOT_TRIGGER_CALLS_H

#include "snapshot/trigger/deadline.h"

#define SNAPSHOT_CALLS_MAX	131072

/**
 * struct snapshot_stack_point - Where a thread is, at some instant
 * @pid: the process
 * @tid: the thread
 * @goroutine: or 0
 * @frame: the stack pointer; in Go, its distance from the top, as stacks move
 * @time: the instant
 * @sample: that says so, or NULL
 */
struct snapshot_stack_point {
	u32 pid, tid;
	u64 goroutine;
	u64 frame;
	u64 time;
	union perf_event *sample;
};

/**
 * struct snapshot_calls - The open calls of one function
 * @threshold: after which one is overdue
 * @calls: by process, goroutine and frame
 * @groups: of those of each process, and of each thread or goroutine
 * @running: by deadline
 * @ended: processes whose main thread has just exited
 * @durations: of the calls that have ended
 */
struct snapshot_calls {
	u64 threshold;
	struct hashmap calls, groups;
	struct list_head running;
	u32 ended[64];
	struct snapshot_durations durations;
};

/**
 * snapshot_calls__init() - begin with no call
 * @calls: the function's calls
 * @threshold: after which one is overdue
 */
void snapshot_calls__init(struct snapshot_calls *calls, u64 threshold);

/**
 * snapshot_calls__clear() - forget all
 * @calls: the function's calls
 */
void snapshot_calls__clear(struct snapshot_calls *calls);

/**
 * snapshot_calls__enter() - begin a call, and end any that was open in that frame
 * @calls: the function's calls
 * @at: where the thread is
 * @caller_probed: its return will be seen even after a tail call
 *
 * Return: 0, or -ENOSPC if it cannot be timed.
 */
int snapshot_calls__enter(struct snapshot_calls *calls, const struct snapshot_stack_point *at,
			  bool caller_probed);

/**
 * snapshot_calls__repeat() - note that the next entry in this frame is the same call
 * @calls: the function's calls
 * @at: where the thread is
 *
 * The function jumps back to its entry: in a loop, or in Go once its stack has grown.
 */
void snapshot_calls__repeat(struct snapshot_calls *calls, const struct snapshot_stack_point *at);

/**
 * snapshot_calls__leave() - end a call
 * @calls: the function's calls
 * @at: where the thread is
 *
 * An exit whose entry was not seen is ignored.
 */
void snapshot_calls__leave(struct snapshot_calls *calls, const struct snapshot_stack_point *at);

/**
 * snapshot_calls__tail_call() - note that a call goes on in another function
 * @calls: the function's calls
 * @at: where the thread is
 *
 * Return: Whether that ends its timing, since its return will not be seen.
 */
bool snapshot_calls__tail_call(struct snapshot_calls *calls, const struct snapshot_stack_point *at);

/**
 * snapshot_calls__throw() - note where an exception or a longjmp() sets out
 * @calls: the function's calls
 * @at: where the thread is
 */
void snapshot_calls__throw(struct snapshot_calls *calls, const struct snapshot_stack_point *at);

/**
 * snapshot_calls__land() - end the calls that it has passed
 * @calls: the function's calls
 * @at: where the thread is
 *
 * Those of other fibers go on.
 */
void snapshot_calls__land(struct snapshot_calls *calls, const struct snapshot_stack_point *at);

/**
 * snapshot_calls__forget_thread() - end the calls of a thread
 * @calls: the function's calls
 * @pid: the process
 * @tid: the thread
 * @exited: false if its tid is a new thread's
 */
void snapshot_calls__forget_thread(struct snapshot_calls *calls, u32 pid, u32 tid,
				   bool exited);

/**
 * snapshot_calls__forget_process() - end the calls of a process
 * @calls: the function's calls
 * @pid: the process
 */
void snapshot_calls__forget_process(struct snapshot_calls *calls, u32 pid);

/**
 * snapshot_calls__next() - find the earliest deadline
 * @calls: the function's calls
 *
 * Return: It, or UINT64_MAX.
 */
u64 snapshot_calls__next(const struct snapshot_calls *calls);

/**
 * snapshot_calls__expire() - take one call that is overdue
 * @calls: the function's calls
 * @now: the time, in the events' clock
 * @overdue: gets it
 *
 * Return: Whether there was one.
 */
bool snapshot_calls__expire(struct snapshot_calls *calls, u64 now,
			    struct snapshot_overdue *overdue);

#endif /* __PERF_SNAPSHOT_TRIGGER_CALLS_H */
