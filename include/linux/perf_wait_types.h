/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_PERF_WAIT_TYPES_H
#define _LINUX_PERF_WAIT_TYPES_H

#include <linux/types.h>

/* Where a task has lately had long waits. The times are in units of 1024 ns. */
struct perf_wait_place {
	u32	id;
	u32	usual;		/* about the longest of those waits */
	u32	ended;		/* when the last did */
};

/*
 * A task's account with the sched_wait PMU; see kernel/events/wait_account.h. The
 * first line of times is that of struct perf_wait, but absolute.
 */
struct perf_wait_account {
	u64	id, since, busy, slept, woken, waited, queued;
	u64	credit;		/* its short waits since the last that had samples */
	u64	last;		/* the length of its last wait */
	u64	streak;		/* the sum of those before it that were as long */
	u64	longest;
	u64	threshold;	/* this and the next four: see struct perf_wait_sums */
	u32	reason, nr_summed, nr_repeated, nr_unusual;
	struct perf_wait_place places[3];
	u32	place;		/* of the last sleep */
	u32	nr_waits;
	u32	epoch;		/* all else is stale unless this is the PMU's */
	u32	state;
	u32	cpu;
	u8	kind;		/* running, asleep or runnable */
	bool	woken_early;	/* it was woken before it had left its CPU */
};

#endif /* _LINUX_PERF_WAIT_TYPES_H */
