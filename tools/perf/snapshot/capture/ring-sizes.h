/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which rings there are, how large, and which events go to which. The main thread makes
 * them during start-up, and nothing here changes after that.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_RING_SIZES_H
#define __PERF_SNAPSHOT_CAPTURE_RING_SIZES_H

#include "snapshot/capture/budget.h"
#include "snapshot/events/configure.h"
#include "snapshot/capture/capture.h"

/* All of the recorder's rings. */
struct snapshot_ring_sizes {
	const struct snapshot_plan *plan;	/* what is asked for */
	struct snapshot_events *events;
	struct snapshot_capture *capture;	/* has the overwrite rings */
	struct snapshot_rings *tracking;	/* the sideband's */
	struct snapshot_rings *triggers;	/* of the triggers that fire on a sample */
	struct snapshot_rings *timed;		/* of duration triggers */
	bool triggers_share;			/* one ring group of rings, for want of memory */
	struct snapshot_budget budget;		/* of memory */
	struct snapshot_sizes sizes;		/* as they were chosen at the start */
};

/* The rings for an event of that list. */
struct snapshot_rings *snapshot_ring_sizes__rings(const struct snapshot_ring_sizes *ring_sizes,
						  enum snapshot_list list,
						  const struct evsel *evsel);

/* The ring group of an event, within the rings that it writes to. */
int snapshot_ring_sizes__group(const struct snapshot_ring_sizes *ring_sizes,
			       const struct evsel *evsel);

/*
 * Make every ring. A default size shrinks to fit, and one that was asked for must fit. This
 * reports its own errors.
 */
int snapshot_ring_sizes__fit(struct snapshot_ring_sizes *ring_sizes,
			     const struct snapshot_options *options);

/*
 * Make them again with other sizes. The sideband's, and the ring groups in the mask @which, go to
 * the @region. This reports its own errors.
 */
int snapshot_ring_sizes__move(struct snapshot_ring_sizes *ring_sizes,
			      const struct snapshot_sizes *sizes, int region, unsigned int which);

/* This reports its own errors. */
int snapshot_ring_sizes__open(struct snapshot_ring_sizes *ring_sizes);

/* Add up all memory that the recorder has, or has set aside. It takes the capture's lock. */
u64 snapshot_ring_sizes__all_bytes(const struct snapshot_ring_sizes *ring_sizes);

/* The most bytes that the budget allows for all overwrite rings together. */
u64 snapshot_ring_sizes__grow_max(const struct snapshot_ring_sizes *ring_sizes);

/* The --snapshot-memory that would allow @ring_bytes of overwrite rings. */
u64 snapshot_ring_sizes__budget_for(const struct snapshot_ring_sizes *ring_sizes, u64 ring_bytes);

/* How many bytes of records a snapshot can have, before any compression. */
u64 snapshot_ring_sizes__file_max(const struct snapshot_ring_sizes *ring_sizes, bool triggers);

#endif /* __PERF_SNAPSHOT_CAPTURE_RING_SIZES_H */
