/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting what a trigger saw into its snapshot. Callers hold the trigger thread's lock.
 */
#ifndef __PERF_SNAPSHOT_RECORD_DESCRIBE_H
#define __PERF_SNAPSHOT_RECORD_DESCRIBE_H

#include "snapshot/stack/unwinder.h"
#include "snapshot/trigger/detect.h"
#include "snapshot/capture/snapshot.h"

/**
 * snapshot__ask_for_stack() - have the victim's stack taken now, unless the hit has it
 * @snapshot: the hit's
 * @hit: the hit
 * @detector: that found it
 * @unwinder: takes it
 */
void snapshot__ask_for_stack(struct snapshot *snapshot, const struct snapshot_hit *hit,
			     const struct snapshot_detector *detector,
			     const struct snapshot_unwinder *unwinder);

/**
 * snapshot__describe_hit() - add the incident and the hit's sample
 * @snapshot: the hit's
 * @hit: the hit
 * @detector: that found it
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot__describe_hit(struct snapshot *snapshot, const struct snapshot_hit *hit,
			   const struct snapshot_detector *detector);

/**
 * snapshot__describe_end() - add when the incident ended, if it has
 * @snapshot: a triggered one
 * @detector: that found its hit
 * @now: the time, in the events' clock
 */
void snapshot__describe_end(struct snapshot *snapshot, const struct snapshot_detector *detector,
			    u64 now);

#endif /* __PERF_SNAPSHOT_RECORD_DESCRIBE_H */
