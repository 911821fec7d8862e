/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What both back ends do to turn rings into windows. Callers hold the capture's lock,
 * if the rings have one.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_COPY_H
#define __PERF_SNAPSHOT_CAPTURE_COPY_H

#include "snapshot/ring/ring.h"

/**
 * struct snapshot_copy - What a back end is asked for
 * @evlist: the rings' events, or NULL
 * @groups: the rings
 * @nr_groups: how many groups of them
 * @limit: the most bytes from one ring
 * @only: or NULL, for all; a live copy heeds it
 * @triggered: the caller saw a trigger's sample
 * @swaps: a freeze is to swap the halves of the AUX areas in any case
 * @windows: gets one for each ring
 * @must_rearm: out: it has left the back end frozen
 * @aux_time: out: when a freeze stopped the trace unit, or 0
 * @time: out: nothing in them is much newer
 */
struct snapshot_copy {
	struct evlist *evlist;
	struct snapshot_rings *groups;
	unsigned int nr_groups;
	u64 limit;
	const struct snapshot_ring *only;
	bool triggered, swaps;
	struct list_head *windows;
	bool must_rearm;
	u64 aux_time;
	u64 time;
};

#define snapshot_copy__for_each_ring(copy, group, ring)					\
	for (group = (copy)->groups; group < (copy)->groups + (copy)->nr_groups; group++)	\
		snapshot_rings__for_each(group, ring)

/**
 * snapshot_copy__skip() - leave out all that is as old as something that was copied
 *	before
 * @copy: the request
 * @windows: those earlier copies
 */
void snapshot_copy__skip(struct snapshot_copy *copy, const struct list_head *windows);

/**
 * snapshot_copy__add_window() - add an empty window for a ring
 * @copy: the request
 * @ring: the ring
 * @end: the position that it will end at
 *
 * Return: The window, or NULL.
 */
struct snapshot_window *snapshot_copy__add_window(struct snapshot_copy *copy,
						  struct snapshot_ring *ring, u64 end);

/**
 * snapshot_copy__wanted() - find how much of a ring is worth copying
 * @copy: the request
 * @ring: the ring
 * @end: its position
 *
 * Return: The bytes before that.
 */
u64 snapshot_copy__wanted(const struct snapshot_copy *copy, const struct snapshot_ring *ring,
			  u64 end);

/* On any kernel: copy the live rings from user space. */
struct snapshot_wait_writers;

/**
 * snapshot_copy__live() - copy rings while they are written, on any kernel
 * @writers: waits for the kernel's writers
 * @copy: the request
 *
 * Return: 0, or a negative errno.
 */
int snapshot_copy__live(struct snapshot_wait_writers *writers, struct snapshot_copy *copy);

#endif /* __PERF_SNAPSHOT_CAPTURE_COPY_H */
