/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding out how much of a wait for a CPU was due to a cgroup's quota. For the trigger
 * thread only.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_THROTTLE_H
#define __PERF_SNAPSHOT_TRIGGER_THROTTLE_H

#include "snapshot/base/cgroup.h"
#include "snapshot/base/id-map.h"
#include "snapshot/trigger/durations.h"

/**
 * struct snapshot_throttle - The threads that have waited in a cgroup with a quota
 * @threshold: the trigger's
 * @hierarchy: the cpu controller's
 * @threads: by tid
 * @longest: that any was held back
 * @cgroup: whose quota last made one overdue
 */
struct snapshot_throttle {
	u64 threshold;
	struct snapshot_hierarchy hierarchy;
	struct hashmap threads;
	u64 longest;
	char cgroup[PATH_MAX];
};

/**
 * snapshot_throttle__init() - begin with no thread
 * @throttle: the threads
 * @threshold: the trigger's
 *
 * Return: After how long a wait is to be given to snapshot_throttle__suspect().
 */
u64 snapshot_throttle__init(struct snapshot_throttle *throttle, u64 threshold);

/**
 * snapshot_throttle__clear() - forget all
 * @throttle: the threads
 */
void snapshot_throttle__clear(struct snapshot_throttle *throttle);

/**
 * snapshot_throttle__forget() - forget one thread
 * @throttle: the threads
 * @tid: the thread
 */
void snapshot_throttle__forget(struct snapshot_throttle *throttle, u32 tid);

/**
 * snapshot_throttle__suspect() - note that a thread has been waiting for a while
 * @throttle: the threads
 * @wait: which, and since when
 */
void snapshot_throttle__suspect(struct snapshot_throttle *throttle,
				const struct snapshot_opening *wait);

/**
 * snapshot_throttle__runs() - note that a thread has got a CPU
 * @throttle: the threads
 * @tid: any thread
 * @time: in the events' clock
 * @overdue: gets it, if it has been held back for too long
 *
 * Return: Whether it has.
 */
bool snapshot_throttle__runs(struct snapshot_throttle *throttle, u32 tid, u64 time,
			     struct snapshot_overdue *overdue);

#endif /* __PERF_SNAPSHOT_TRIGGER_THROTTLE_H */
