/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CAPTURE_RESIZE_H
#define __PERF_SNAPSHOT_CAPTURE_RESIZE_H

#include "snapshot/capture/ring-sizes.h"

/* The thread that resizes rings, and spills them. Snapshots do not wait for it. */
struct snapshot_resizer {
	struct snapshot_thread thread;
	struct snapshot_ring_sizes *ring_sizes;
	u64 limit;		/* on the rings' bytes, for a resize that is asked for */
	size_t floor;		/* rings do not shrink below it by themselves */
	bool warned;
	unsigned int round;	/* of resizes that were asked for */

	/* A resize that was asked for. The resizer zeroes asked, then signals done_fd. */
	size_t asked;
	int result;
	int done_fd;
};

int snapshot_resizer__start(struct snapshot_resizer *resizer,
			    struct snapshot_ring_sizes *ring_sizes,
			    const struct snapshot_options *options, int done_fd);
void snapshot_resizer__stop(struct snapshot_resizer *resizer);

void snapshot_resizer__resize(struct snapshot_resizer *resizer, size_t size);
bool snapshot_resizer__resized(struct snapshot_resizer *resizer, int *result);

#endif /* __PERF_SNAPSHOT_CAPTURE_RESIZE_H */
