/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The pids and tids that a snapshot's samples name, as an id map. Only their mappings
 * go into the file. A NULL map stands for everyone.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_SAMPLED_TASKS_H
#define __PERF_SNAPSHOT_EVENTS_SAMPLED_TASKS_H

#include "snapshot/base/id-map.h"

struct evlist;
struct snapshot_entry;
struct snapshot_window;

/* A pid or a tid in such a map. */
struct snapshot_sampled_task {
	u64 first_seen;		/* when it was first in a sample, as the pid or the tid */
	u64 last_seen;		/* when it was last in one, or 0 if it is in none */
	u32 pid;		/* the process that it was last seen in */
	bool is_process;	/* it has been a pid */
	bool moved;		/* it has been seen in more than one process */
	/* The rest is for the history's replay. This is the task's latest EXIT record. */
	const struct snapshot_entry *last_exit;
	u32 member_of;		/* the process that it is in */
	u64 member_since;	/* since when it has been in @member_of */
	u64 scanned;		/* when it was last read from /proc */
	/* Until this time it has samples, but the history does not say which process it was in. */
	u64 unplaced;
	unsigned int last_gap;	/* the number of its latest snapshot_history_gap, or 0 */
	bool has_forked;	/* it is a parent */
	u64 mapped_since;	/* mappings older than this are not needed */
};

/* Find or add a pid or a tid. Returns NULL if memory ran out. */
static inline struct snapshot_sampled_task *snapshot_sampled_tasks__add(struct hashmap *sampled,
									u32 id)
{
	return snapshot_id_map__findnew(sampled, id, sizeof(struct snapshot_sampled_task));
}

/* With NULL for @sampled, everybody counts as sampled. */
static inline bool snapshot_sampled_tasks__has(const struct hashmap *sampled, u32 id)
{
	return !sampled || snapshot_id_map__find(sampled, id);
}

/* Find a window's extent, and add its tasks since @from to @sampled unless that is NULL. */
int snapshot_window__survey(struct snapshot_window *window, struct evlist *evlist,
			    struct hashmap *sampled, u64 from);

#endif /* __PERF_SNAPSHOT_EVENTS_SAMPLED_TASKS_H */
