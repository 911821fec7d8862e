/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CAPTURE_RESIZE_H
#define __PERF_SNAPSHOT_CAPTURE_RESIZE_H

#include "snapshot/capture/ring-sizes.h"

/* The thread that resizes rings, and spills them. Snapshots do not wait for it. */
struct snapshot_keeper {
	struct snapshot_thread thread;
	struct snapshot_layout *layout;
	u64 limit;		/* on the rings' bytes, for a resize that is asked for */
	size_t floor;		/* rings do not shrink below it by themselves */
	bool warned;
	unsigned int round;	/* of resizes that were asked for */

	/* A resize that was asked for. The keeper zeroes asked, then signals done_fd. */
	size_t asked;
	int result;
	int done_fd;
};

int snapshot_keeper__start(struct snapshot_keeper *keeper, struct snapshot_layout *layout,
			   const struct snapshot_options *options, int done_fd);
void snapshot_keeper__stop(struct snapshot_keeper *keeper);

void snapshot_keeper__resize(struct snapshot_keeper *keeper, size_t size);
bool snapshot_keeper__resized(struct snapshot_keeper *keeper, int *result);

#endif /* __PERF_SNAPSHOT_CAPTURE_RESIZE_H */
