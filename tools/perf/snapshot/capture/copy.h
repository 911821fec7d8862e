/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What both back ends do to turn rings into windows. Callers hold the capture's lock,
 * if the rings have one.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_COPY_H
#define __PERF_SNAPSHOT_CAPTURE_COPY_H

#include "snapshot/ring/ring.h"

struct mutex;

/* What a back end is asked for. */
struct snapshot_copy {
	struct evlist *evlist;		/* the rings' events, or NULL */
	struct snapshot_rings *groups;
	unsigned int nr_groups;
	u64 limit;			/* the most bytes from one ring */
	/*
	 * For the spill's live copy, the capture's lock. It takes only the rings that are to be
	 * spilled, and lets go of the lock between them and while it waits.
	 */
	struct mutex *spill_lock;
	bool triggered;			/* the caller saw a trigger's sample */
	bool swaps;	/* a freeze is to swap the halves of the AUX areas in any case */
	struct list_head *windows;	/* gets one for each ring */
	bool must_rearm;		/* out: it has left the back end frozen */
	u64 aux_time;			/* out: when a freeze stopped the trace unit, or 0 */
	u64 time;			/* out: nothing in them is much newer */
};

#define snapshot_copy__for_each_ring(copy, group, ring)					\
	for (group = (copy)->groups; group < (copy)->groups + (copy)->nr_groups; group++)	\
		snapshot_rings__for_each(group, ring)

/* Leave out all that is as old as something in the earlier @windows. */
void snapshot_copy__skip(struct snapshot_copy *copy, const struct list_head *windows);

/* Add an empty window for a ring, which will end at the position @end. */
struct snapshot_window *snapshot_copy__add_window(struct snapshot_copy *copy,
						  struct snapshot_ring *ring, u64 end);

/* How many bytes of a ring are worth copying. */
u64 snapshot_copy__wanted(const struct snapshot_copy *copy, const struct snapshot_ring *ring,
			  u64 end);

struct snapshot_wait_writers;

/* Copy rings while they are written, on any kernel. */
int snapshot_copy__live(struct snapshot_wait_writers *writers, struct snapshot_copy *copy);

#endif /* __PERF_SNAPSHOT_CAPTURE_COPY_H */
