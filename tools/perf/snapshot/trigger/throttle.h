/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding out how much of a wait for a CPU was due to a cgroup's quota. For the trigger
 * thread only.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_THROTTLE_H
#define __PERF_SNAPSHOT_TRIGGER_THROTTLE_H

#include "snapshot/base/id-map.h"
#include "snapshot/trigger/durations.h"
#include "snapshot/trigger/quota-reader.h"

/* The threads that have waited in a cgroup with a quota. */
struct snapshot_throttle {
	u64 threshold;
	struct snapshot_quota_reader *reader;
	struct hashmap threads;	/* by tid */
	unsigned int nr_asked;	/* questions that @reader has yet to answer */
	u64 silent_since;	/* when @reader last answered, or had no question */
	bool warned;		/* the user has been told that @reader hangs */
	u64 longest;		/* the longest that any thread was throttled */

	/* Whose quota has made each of the last threads overdue. Many may be, before one fires. */
	struct snapshot_throttle_culprit {
		u32 tid;
		char *cgroup;
	} culprits[SNAPSHOT_OVERDUE_MAX];
	unsigned int nr_culprits;
};

/* Returns how long a wait must last to be passed to snapshot_throttle__suspect(); 0 on failure. */
u64 snapshot_throttle__init(struct snapshot_throttle *throttle, u64 threshold);
void snapshot_throttle__exit(struct snapshot_throttle *throttle);

const char *snapshot_throttle__cgroup(const struct snapshot_throttle *throttle, u32 tid);
void snapshot_throttle__clear(struct snapshot_throttle *throttle);
void snapshot_throttle__forget(struct snapshot_throttle *throttle, u32 tid);

/* Call the first for a wait that has lasted that long, and the second when any wait ends. */
void snapshot_throttle__suspect(struct snapshot_throttle *throttle,
				const struct snapshot_opening *wait);
void snapshot_throttle__runs(struct snapshot_throttle *throttle, u32 tid, u64 time);

/* Take the readings that have come, until one shows that a thread was held back for too long. */
bool snapshot_throttle__expire(struct snapshot_throttle *throttle, u64 now,
			       struct snapshot_overdue *overdue);

#endif /* __PERF_SNAPSHOT_TRIGGER_THROTTLE_H */
