/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CAPTURE_COPY_H
#define __PERF_SNAPSHOT_CAPTURE_COPY_H

#include "snapshot/ring/ring.h"

/* What a back end is asked for. */
struct snapshot_copy {
	struct snapshot_rings *lanes;
	unsigned int nr_lanes;
	u64 limit;			/* the most bytes from one ring */
	const struct snapshot_ring *only;	/* or NULL, for all; a live copy heeds it */
	bool triggered;			/* the caller saw a trigger's sample */
	struct list_head *windows;	/* gets one for each ring */
	bool must_rearm;		/* out: it has left the back end frozen */
	u64 aux_time;			/* out: when a freeze stopped the trace unit, or 0 */
	u64 time;			/* out: nothing in them is much newer */
};

#define snapshot_copy__for_each_ring(copy, lane, ring)					\
	for (lane = (copy)->lanes; lane < (copy)->lanes + (copy)->nr_lanes; lane++)	\
		snapshot_rings__for_each(lane, ring)

void snapshot_copy__skip(struct snapshot_copy *copy, const struct list_head *windows);
struct snapshot_window *snapshot_copy__add_window(struct snapshot_copy *copy,
						  struct snapshot_ring *ring, u64 end);
u64 snapshot_copy__wanted(const struct snapshot_copy *copy, const struct snapshot_ring *ring,
			  u64 end);

/* On any kernel: copy the live rings from user space. */
struct snapshot_wait_writers;

int snapshot_copy__live(struct snapshot_wait_writers *writers, struct snapshot_copy *copy);

#endif /* __PERF_SNAPSHOT_CAPTURE_COPY_H */
