/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-resize thread, which resizes, spills and removes rings. It waits for grace
 * periods, and snapshots do not wait for it. The main thread calls these.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_RESIZE_H
#define __PERF_SNAPSHOT_CAPTURE_RESIZE_H

#include "snapshot/capture/ring-sizes.h"

struct snapshot_spill_stacks;

struct snapshot_resizer {
	struct snapshot_thread thread;	/* the fields up to @round belong to this thread */
	struct snapshot_ring_sizes *ring_sizes;
	struct snapshot_spill_stacks *stacks;	/* or NULL if the spill unwinds nothing */
	/* The rings of each ring group do not shrink below these by themselves. */
	size_t floors[SNAPSHOT_RING_GROUPS_MAX];
	bool warned;			/* the user has been told that the window cannot be held */
	unsigned int round;		/* of resizes that were asked for */

	size_t asked;			/* a size that was asked for, or 0. Accessed atomically. */
	int result;			/* of that resize, once @asked is 0 again */
	int done_fd;			/* signalled when a requested resize is done */
};

/* @done_fd is an eventfd, which is signalled when a resize is done. */
int snapshot_resizer__start(struct snapshot_resizer *resizer,
			    struct snapshot_ring_sizes *ring_sizes,
			    struct snapshot_spill_stacks *stacks, int done_fd);

void snapshot_resizer__stop(struct snapshot_resizer *resizer);

/* Ask for the default ring group's rings to be resized. The last resize must be done. */
void snapshot_resizer__resize(struct snapshot_resizer *resizer, size_t size);

/* Whether the requested resize is done. If so, @result gets 0 or a negative errno. */
bool snapshot_resizer__resized(struct snapshot_resizer *resizer, int *result);

#endif /* __PERF_SNAPSHOT_CAPTURE_RESIZE_H */
