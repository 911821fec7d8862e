/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-resize thread, which resizes, spills and removes rings. It waits for grace
 * periods, and snapshots do not wait for it. The main thread calls these.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_RESIZE_H
#define __PERF_SNAPSHOT_CAPTURE_RESIZE_H

#include "snapshot/capture/ring-sizes.h"

/**
 * struct snapshot_resizer - That thread
 * @thread: the thread. Up to @round, all is its own.
 * @ring_sizes: the rings
 * @floors: the rings of each ring group do not shrink below these by themselves
 * @warned: that the window cannot be held
 * @round: of resizes that were asked for
 * @asked: a size that was asked for, or 0. Accessed atomically.
 * @result: of that resize, once @asked is 0 again
 * @done_fd: signalled then
 */
struct snapshot_resizer {
	struct snapshot_thread thread;
	struct snapshot_ring_sizes *ring_sizes;
	size_t floors[SNAPSHOT_RING_GROUPS_MAX];
	bool warned;
	unsigned int round;

	size_t asked;
	int result;
	int done_fd;
};

/* @done_fd is an eventfd, which is signalled when a resize is done. */
int snapshot_resizer__start(struct snapshot_resizer *resizer,
			    struct snapshot_ring_sizes *ring_sizes, int done_fd);

void snapshot_resizer__stop(struct snapshot_resizer *resizer);

/* Ask for the default ring group's rings to be resized. The last resize must be done. */
void snapshot_resizer__resize(struct snapshot_resizer *resizer, size_t size);

/* Whether that is done. If so, @result gets 0 or a negative errno. */
bool snapshot_resizer__resized(struct snapshot_resizer *resizer, int *result);

#endif /* __PERF_SNAPSHOT_CAPTURE_RESIZE_H */
