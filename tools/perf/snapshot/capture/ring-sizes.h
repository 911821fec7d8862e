/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CAPTURE_RING_SIZES_H
#define __PERF_SNAPSHOT_CAPTURE_RING_SIZES_H

#include "snapshot/events/configure.h"
#include "snapshot/capture/capture.h"

/* Which rings there are, how large, and which events go to which. */
struct snapshot_ring_sizes {
	struct snapshot_events *events;
	struct snapshot_capture *capture;
	struct snapshot_rings *tracking;
	struct snapshot_rings *triggers, *timed;
	bool triggers_share;	/* one lane of rings, for want of memory */
	u64 limit;	/* on the overwrite rings' bytes */
};

struct snapshot_rings *snapshot_ring_sizes__rings(const struct snapshot_ring_sizes *ring_sizes,
						  enum snapshot_list list,
						  const struct evsel *evsel);
int snapshot_ring_sizes__lane(const struct snapshot_ring_sizes *ring_sizes,
			      const struct evsel *evsel);
int snapshot_ring_sizes__fit(struct snapshot_ring_sizes *ring_sizes,
			     const struct snapshot_options *options);
int snapshot_ring_sizes__open(struct snapshot_ring_sizes *ring_sizes);
u64 snapshot_ring_sizes__ring_bytes(const struct snapshot_ring_sizes *ring_sizes);
u64 snapshot_ring_sizes__all_bytes(const struct snapshot_ring_sizes *ring_sizes);

u64 snapshot_memory_max(void);
size_t snapshot_ring_size(u64 bytes);

#endif /* __PERF_SNAPSHOT_CAPTURE_RING_SIZES_H */
