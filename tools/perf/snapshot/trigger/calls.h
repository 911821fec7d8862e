/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_CALLS_H
#define __PERF_SNAPSHOT_TRIGGER_CALLS_H

#include "snapshot/trigger/deadline.h"

#define SNAPSHOT_CALLS_MAX	131072

/* Where a thread is, at some instant. */
struct snapshot_stack_point {
	u32 pid, tid;
	u64 goroutine;	/* or 0 */
	u64 frame;	/* the stack pointer; in Go, its distance from the top, as stacks move */
	u64 time;
};

/* The open calls of one timed function. */
struct snapshot_calls {
	u64 threshold;
	struct hashmap calls, groups;
	struct list_head running;	/* by deadline */
	u32 ended[64];			/* processes whose main thread has just exited */
};

void snapshot_calls__init(struct snapshot_calls *calls, u64 threshold);
void snapshot_calls__clear(struct snapshot_calls *calls);

/* In order of time. */
int snapshot_calls__enter(struct snapshot_calls *calls, const struct snapshot_stack_point *at,
			  bool caller_probed);
void snapshot_calls__repeat(struct snapshot_calls *calls, const struct snapshot_stack_point *at);
void snapshot_calls__leave(struct snapshot_calls *calls, const struct snapshot_stack_point *at);
bool snapshot_calls__tail_call(struct snapshot_calls *calls, const struct snapshot_stack_point *at);
void snapshot_calls__throw(struct snapshot_calls *calls, const struct snapshot_stack_point *at);
void snapshot_calls__land(struct snapshot_calls *calls, const struct snapshot_stack_point *at);
void snapshot_calls__forget_thread(struct snapshot_calls *calls, u32 pid, u32 tid,
				   bool exited);
void snapshot_calls__forget_process(struct snapshot_calls *calls, u32 pid);

u64 snapshot_calls__next(const struct snapshot_calls *calls);
bool snapshot_calls__expire(struct snapshot_calls *calls, u64 now,
			    struct snapshot_overdue *overdue);

#endif /* __PERF_SNAPSHOT_TRIGGER_CALLS_H */
