/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's last calls, from the hardware trace in a file. */
#ifndef __PERF_SNAPSHOT_WHY_LAST_CALLS_H
#define __PERF_SNAPSHOT_WHY_LAST_CALLS_H

#include <stdbool.h>
#include <linux/types.h>

struct snapshot_input;

#define WHY_LAST_CALLS	64

/* One call. */
struct why_call {
	char name[128];	/* of the function */
	unsigned int depth;	/* below the outermost of those that are listed */
	u64 order;	/* in which the calls began */
	u64 from;	/* when it did; 0 if the trace has no times */
	u64 to;		/* when it returned, or the trace ends */
	bool whole;	/* the trace has both its call and its return */
};

/* The last to end, and those that had not. */
struct why_last_calls {
	u32 tid;				/* the thread */
	unsigned int nr;
	struct why_call list[WHY_LAST_CALLS];	/* in the order in which they began */
};

/*
 * Read @file once more, if it has any trace, for the thread that @calls names. Trace after @until,
 * unless that is 0, is left out. Trace that cannot be decoded gives only a warning. This reports
 * its own errors.
 */
int why_last_calls__find(struct why_last_calls *calls, const struct snapshot_input *file,
			 u64 until);

#endif /* __PERF_SNAPSHOT_WHY_LAST_CALLS_H */
