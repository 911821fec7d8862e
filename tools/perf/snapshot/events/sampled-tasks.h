/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The pids and tids that a snapshot's samples name, as an id map. Only their mappings
 * go into the file. A NULL map stands for everyone: only a decoder can tell who is in
 * an AUX trace.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_SAMPLED_TASKS_H
#define __PERF_SNAPSHOT_EVENTS_SAMPLED_TASKS_H

#include "snapshot/base/id-map.h"

struct evlist;
struct snapshot_window;

/**
 * struct snapshot_sampled_task - A pid or a tid in such a map
 * @last_seen: in a sample, as its pid or its tid
 * @last_born: in a FORK record of the log
 */
struct snapshot_sampled_task {
	u64 last_seen;
	u64 last_born;
};

/**
 * snapshot_sampled_tasks__add() - find or add one
 * @sampled: who is in the samples, or NULL
 * @id: the pid or tid
 *
 * Return: Its entry, or NULL if memory ran out.
 */
static inline struct snapshot_sampled_task *snapshot_sampled_tasks__add(struct hashmap *sampled,
									u32 id)
{
	return snapshot_id_map__findnew(sampled, id, sizeof(struct snapshot_sampled_task));
}

/**
 * snapshot_sampled_tasks__has() - look for one
 * @sampled: who is in the samples, or NULL
 * @id: the pid or tid
 *
 * Return: Whether it counts as sampled.
 */
static inline bool snapshot_sampled_tasks__has(const struct hashmap *sampled, u32 id)
{
	return !sampled || snapshot_id_map__find(sampled, id);
}

/**
 * snapshot_window__survey() - find a window's extent, and who is in it
 * @window: the window
 * @evlist: the recorded events
 * @sampled: gets its tasks, unless it is NULL
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_window__survey(struct snapshot_window *window, struct evlist *evlist,
			    struct hashmap *sampled);

#endif /* __PERF_SNAPSHOT_EVENTS_SAMPLED_TASKS_H */
