/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CAPTURE_RING_SIZES_H
#define __PERF_SNAPSHOT_CAPTURE_RING_SIZES_H

#include "snapshot/events/configure.h"
#include "snapshot/capture/capture.h"

/* Which rings there are, how large, and which events go to which. */
struct snapshot_layout {
	struct snapshot_events *events;
	struct snapshot_capture *capture;
	struct snapshot_rings *tracking;
	struct snapshot_rings *triggers, *timed;
	bool triggers_share;	/* one lane of rings, for want of memory */
	u64 limit;	/* on the overwrite rings' bytes */
};

struct snapshot_rings *snapshot_layout__rings(const struct snapshot_layout *layout,
					      enum snapshot_list list, const struct evsel *evsel);
int snapshot_layout__lane(const struct snapshot_layout *layout, const struct evsel *evsel);
int snapshot_layout__fit(struct snapshot_layout *layout, const struct snapshot_options *options);
int snapshot_layout__open(struct snapshot_layout *layout);
u64 snapshot_layout__ring_bytes(const struct snapshot_layout *layout);
u64 snapshot_layout__all_bytes(const struct snapshot_layout *layout);

u64 snapshot_memory_max(void);
size_t snapshot_ring_size(u64 bytes);

#endif /* __PERF_SNAPSHOT_CAPTURE_RING_SIZES_H */
