/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_EVENTS_SAMPLED_TASKS_H
#define __PERF_SNAPSHOT_EVENTS_SAMPLED_TASKS_H

#include "snapshot/base/id-map.h"

struct evlist;
struct snapshot_window;

/*
 * The pids and tids that its samples name. Only their
 * mappings go into the file. A NULL table stands for everyone, which is what an
 * AUX trace calls for, since only a decoder can tell who is in one.
 */
struct snapshot_sampled_task {
	u64 last_seen;	/* in a sample, as its pid or its tid */
	u64 last_born;	/* in a FORK record of the log */
};

static inline struct snapshot_sampled_task *snapshot_sampled_tasks__add(struct hashmap *sampled,
									u32 id)
{
	return snapshot_id_map__findnew(sampled, id, sizeof(struct snapshot_sampled_task));
}

static inline bool snapshot_sampled_tasks__has(const struct hashmap *sampled, u32 id)
{
	return !sampled || snapshot_id_map__find(sampled, id);
}

int snapshot_window__survey(struct snapshot_window *window, struct evlist *evlist,
			    struct hashmap *sampled);

#endif /* __PERF_SNAPSHOT_EVENTS_SAMPLED_TASKS_H */
