/* SPDX-License-Identifier: GPL-2.0 */
/* Putting what a trigger saw into its snapshot. Callers hold the trigger thread's lock. */
#ifndef __PERF_SNAPSHOT_RECORD_DESCRIBE_H
#define __PERF_SNAPSHOT_RECORD_DESCRIBE_H

#include "snapshot/stack/unwinder.h"
#include "snapshot/trigger/detect.h"
#include "snapshot/capture/snapshot.h"

/* Have the victim's stack taken now, unless the hit has it. */
void snapshot__ask_for_stack(struct snapshot *snapshot, const struct snapshot_hit *hit,
			     const struct snapshot_detector *detector,
			     const struct snapshot_unwinder *unwinder);

int snapshot__describe_hit(struct snapshot *snapshot, const struct snapshot_hit *hit,
			   const struct snapshot_detector *detector);

/* Add when the incident ended, if it has. */
void snapshot__describe_end(struct snapshot *snapshot, const struct snapshot_detector *detector,
			    u64 now);

#endif /* __PERF_SNAPSHOT_RECORD_DESCRIBE_H */
