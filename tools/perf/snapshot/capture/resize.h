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

/**
 * snapshot_resizer__start() - start the thread
 * @resizer: the resizer
 * @ring_sizes: the recorder's rings
 * @done_fd: an eventfd to signal when a resize is done
 *
 * Return: 0, or a negative errno.
 */
int snapshot_resizer__start(struct snapshot_resizer *resizer,
			    struct snapshot_ring_sizes *ring_sizes, int done_fd);

/**
 * snapshot_resizer__stop() - end it
 * @resizer: the resizer
 */
void snapshot_resizer__stop(struct snapshot_resizer *resizer);

/**
 * snapshot_resizer__resize() - ask for the default ring group's rings to be resized
 * @resizer: the resizer
 * @size: from snapshot_ring_size()
 *
 * The last resize must be done.
 */
void snapshot_resizer__resize(struct snapshot_resizer *resizer, size_t size);

/**
 * snapshot_resizer__resized() - ask whether that is done
 * @resizer: the resizer
 * @result: gets 0 or a negative errno, if so
 *
 * Return: True if so.
 */
bool snapshot_resizer__resized(struct snapshot_resizer *resizer, int *result);

#endif /* __PERF_SNAPSHOT_CAPTURE_RESIZE_H */
