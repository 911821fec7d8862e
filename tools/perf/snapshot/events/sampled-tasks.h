/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_EVENTS_SAMPLED_TASKS_H
#define __PERF_SNAPSHOT_EVENTS_SAMPLED_TASKS_H

#include "snapshot/base/id-map.h"

struct evlist;
struct snapshot_window;

/*
 * The cast of a snapshot: the pids and tids that its samples name. Only their
 * mappings go into the file. A NULL cast stands for everyone, which is what an
 * AUX trace calls for, since only a decoder can tell who is in one.
 */
struct snapshot_role {
	u64 last_seen;	/* in a sample, as its pid or its tid */
	u64 last_born;	/* in a FORK record of the log */
};

static inline struct snapshot_role *snapshot_cast__add(struct hashmap *cast, u32 id)
{
	return snapshot_table__findnew(cast, id, sizeof(struct snapshot_role));
}

static inline bool snapshot_cast__has(const struct hashmap *cast, u32 id)
{
	return !cast || snapshot_table__find(cast, id);
}

int snapshot_window__survey(struct snapshot_window *window, struct evlist *evlist,
			    struct hashmap *cast);

#endif /* __PERF_SNAPSHOT_EVENTS_SAMPLED_TASKS_H */
