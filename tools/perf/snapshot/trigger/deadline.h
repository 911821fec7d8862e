/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_DEADLINE_H
#define __PERF_SNAPSHOT_TRIGGER_DEADLINE_H

#include <linux/list.h>

#include "snapshot/base/id-map.h"

/* A thread that is late. */
struct snapshot_overdue {
	u32 pid, tid;
	u64 deadline;
};

/* The threads that are between the BEGIN and the END of one duration trigger. */
struct snapshot_deadlines {
	u64 threshold;
	bool heartbeat;
	struct hashmap threads;
	struct list_head running;	/* by deadline */
};

void snapshot_deadlines__init(struct snapshot_deadlines *deadlines, u64 threshold, bool heartbeat);
void snapshot_deadlines__clear(struct snapshot_deadlines *deadlines);

/* In order of time. @key is the tid, or anything else that tells threads apart. */
void snapshot_deadlines__begin(struct snapshot_deadlines *deadlines, long key, u32 pid, u32 tid,
			       u64 time);
void snapshot_deadlines__end(struct snapshot_deadlines *deadlines, long key);
void snapshot_deadlines__forget(struct snapshot_deadlines *deadlines, long key);
void snapshot_deadlines__forget_process(struct snapshot_deadlines *deadlines, u32 pid);

u64 snapshot_deadlines__next(const struct snapshot_deadlines *deadlines);
bool snapshot_deadlines__expire(struct snapshot_deadlines *deadlines, u64 now,
				struct snapshot_overdue *overdue);

#endif /* __PERF_SNAPSHOT_TRIGGER_DEADLINE_H */
