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
	u64 threshold;		/* the trigger's */
	struct snapshot_quota_reader *reader;	/* of the quotas */
	struct hashmap threads;	/* by tid */
	unsigned int nr_asked;	/* questions that @reader has yet to answer */
	u64 silent_since;	/* when it last had none, or gave an answer */
	bool warned;		/* that it hangs */
	u64 longest;		/* that any thread was held back */
	char cgroup[PATH_MAX];	/* whose quota last made one overdue */
};

/* Returns after how long a wait is to be given to snapshot_throttle__suspect(); 0 on failure. */
u64 snapshot_throttle__init(struct snapshot_throttle *throttle, u64 threshold);
void snapshot_throttle__exit(struct snapshot_throttle *throttle);

/* Forget all threads, or one. */
void snapshot_throttle__clear(struct snapshot_throttle *throttle);
void snapshot_throttle__forget(struct snapshot_throttle *throttle, u32 tid);

/* A thread has been waiting for a CPU for a while; and any thread has got one. */
void snapshot_throttle__suspect(struct snapshot_throttle *throttle,
				const struct snapshot_opening *wait);
void snapshot_throttle__runs(struct snapshot_throttle *throttle, u32 tid, u64 time);

/* Take the readings that have come, until one shows that a thread was held back for too long. */
bool snapshot_throttle__expire(struct snapshot_throttle *throttle, u64 now,
			       struct snapshot_overdue *overdue);

#endif /* __PERF_SNAPSHOT_TRIGGER_THROTTLE_H */
