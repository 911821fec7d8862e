/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The windows that have left the rings, for a spill or a resize, and wait for snapshots in ordinary
 * memory. Callers hold the capture's lock.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_KEPT_H
#define __PERF_SNAPSHOT_CAPTURE_KEPT_H

#include "snapshot/ring/window.h"

struct snapshot_kept {
	struct list_head windows;	/* the one that was added last is at the end */
	u64 bytes;			/* what they take */
	u64 raw;			/* the size of their records */
	u64 serial;			/* of the last */
};

/* @window has been stored, and is taken off its list. */
void snapshot_kept__add(struct snapshot_kept *kept, struct snapshot_window *window);

void snapshot_kept__drop(struct snapshot_kept *kept, struct snapshot_window *window);

/* The last of a ring's, or NULL. */
struct snapshot_window *snapshot_kept__last(const struct snapshot_kept *kept, u64 ring_id);

/*
 * Add to a snapshot's @windows those that have come since @serial, and update that. What it has of
 * the same records makes way for them.
 */
int snapshot_kept__share(const struct snapshot_kept *kept, struct list_head *windows, u64 *serial);

#endif /* __PERF_SNAPSHOT_CAPTURE_KEPT_H */
