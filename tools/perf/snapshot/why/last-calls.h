/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's last calls, from the hardware trace in a file. */
#ifndef __PERF_SNAPSHOT_WHY_LAST_CALLS_H
#define __PERF_SNAPSHOT_WHY_LAST_CALLS_H

#include <stdbool.h>
#include <linux/types.h>

struct snapshot_input;

#define WHY_LAST_CALLS	64

/**
 * struct why_call - One call
 * @name: of the function
 * @depth: below the outermost of those that are listed
 * @order: in which the calls began
 * @from: when it did; 0 if the trace has no times
 * @to: when it returned, or the trace ends
 * @whole: the trace has both its call and its return
 */
struct why_call {
	char name[128];
	unsigned int depth;
	u64 order, from, to;
	bool whole;
};

/**
 * struct why_last_calls - The last to end, and those that had not
 * @tid: the thread
 * @nr: how many there are
 * @list: in the order in which they began
 */
struct why_last_calls {
	u32 tid;
	unsigned int nr;
	struct why_call list[WHY_LAST_CALLS];
};

/*
 * Read @file once more, if it has any trace, for the thread that @calls names. Trace after @until,
 * unless that is 0, is left out. Trace that cannot be decoded gives only a warning. This reports
 * its own errors.
 */
int why_last_calls__find(struct why_last_calls *calls, const struct snapshot_input *file,
			 u64 until);

#endif /* __PERF_SNAPSHOT_WHY_LAST_CALLS_H */
