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

/**
 * struct snapshot_sampled_task - A pid or a tid in such a map
 * @first_seen: in a sample, as its pid or its tid
 * @last_seen: likewise. 0 if it is in none.
 * @pid: the process that it was last seen in
 * @is_process: it has been a pid
 * @moved: it has been seen in more than one process
 * @last_exit: for the history's replay: its latest EXIT record
 * @member_of: likewise: the process that it is in
 * @member_since: likewise: since when
 * @scanned: likewise: when it was last read from /proc
 * @unplaced: likewise: until when it has samples, but the history does not say whose it was
 * @last_gap: likewise: the latest time in which its state is not known
 * @has_forked: for the replay: it is a parent
 * @mapped_since: likewise: its older mappings are not needed
 */
struct snapshot_sampled_task {
	u64 first_seen, last_seen;
	u32 pid;
	bool is_process, moved;
	const struct snapshot_entry *last_exit;
	u32 member_of;
	u64 member_since;
	u64 scanned, unplaced;
	unsigned int last_gap;
	bool has_forked;
	u64 mapped_since;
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

/* Find a window's extent, and add its tasks to @sampled unless that is NULL. */
int snapshot_window__survey(struct snapshot_window *window, struct evlist *evlist,
			    struct hashmap *sampled);

#endif /* __PERF_SNAPSHOT_EVENTS_SAMPLED_TASKS_H */
