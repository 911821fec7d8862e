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

/**
 * struct snapshot_ring_sizes - All of the recorder's rings
 * @plan: what is asked for
 * @events: that write to them
 * @capture: has the overwrite rings
 * @tracking: the sideband's
 * @triggers: of the triggers that fire on a sample
 * @timed: of duration triggers
 * @triggers_share: one ring group of rings, for want of memory
 * @budget: of memory
 * @sizes: as they were chosen at the start
 */
struct snapshot_ring_sizes {
	const struct snapshot_plan *plan;
	struct snapshot_events *events;
	struct snapshot_capture *capture;
	struct snapshot_rings *tracking;
	struct snapshot_rings *triggers, *timed;
	bool triggers_share;
	struct snapshot_budget budget;
	struct snapshot_sizes sizes;
};

/**
 * snapshot_ring_sizes__rings() - find the group of rings for an event
 * @ring_sizes: the recorder's rings
 * @list: that it is in
 * @evsel: the event
 *
 * Return: The group.
 */
struct snapshot_rings *snapshot_ring_sizes__rings(const struct snapshot_ring_sizes *ring_sizes,
						  enum snapshot_list list,
						  const struct evsel *evsel);

/**
 * snapshot_ring_sizes__group() - find its ring group in that group
 * @ring_sizes: the recorder's rings
 * @evsel: the event
 *
 * Return: The ring group.
 */
int snapshot_ring_sizes__group(const struct snapshot_ring_sizes *ring_sizes,
			       const struct evsel *evsel);

/**
 * snapshot_ring_sizes__fit() - make every ring
 * @ring_sizes: the recorder's rings
 * @options: the settings
 *
 * A default size shrinks to fit, and one that was asked for must fit.
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_ring_sizes__fit(struct snapshot_ring_sizes *ring_sizes,
			     const struct snapshot_options *options);

/**
 * snapshot_ring_sizes__open() - open the events, into their rings
 * @ring_sizes: the recorder's rings
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_ring_sizes__open(struct snapshot_ring_sizes *ring_sizes);

/**
 * snapshot_ring_sizes__all_bytes() - add up all memory that the recorder has, or has set aside
 * @ring_sizes: the recorder's rings
 *
 * It takes the capture's lock.
 *
 * Return: The bytes.
 */
u64 snapshot_ring_sizes__all_bytes(const struct snapshot_ring_sizes *ring_sizes);

/**
 * snapshot_ring_sizes__grow_max() - find how far the budget lets overwrite rings grow
 * @ring_sizes: the recorder's rings
 *
 * Return: The most bytes for all of them together.
 */
u64 snapshot_ring_sizes__grow_max(const struct snapshot_ring_sizes *ring_sizes);

/**
 * snapshot_ring_sizes__budget_for() - the converse
 * @ring_sizes: the recorder's rings
 * @ring_bytes: what the overwrite rings are to take
 *
 * Return: A --snapshot-memory that allows that.
 */
u64 snapshot_ring_sizes__budget_for(const struct snapshot_ring_sizes *ring_sizes, u64 ring_bytes);

/**
 * snapshot_ring_sizes__file_max() - find how many bytes of records a snapshot can have
 * @ring_sizes: the recorder's rings
 * @triggers: there are some
 *
 * Return: The bytes, before any compression.
 */
u64 snapshot_ring_sizes__file_max(const struct snapshot_ring_sizes *ring_sizes, bool triggers);

#endif /* __PERF_SNAPSHOT_CAPTURE_RING_SIZES_H */
