/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_HISTORY_TASKS_H
#define __PERF_SNAPSHOT_HISTORY_TASKS_H

#include <linux/list.h>

#include "snapshot/base/id-map.h"
#include "snapshot/events/stamp.h"

/* The state of every task at one instant, folded from sideband records. */
struct snapshot_tasks {
	struct hashmap threads;		/* by tid */
	struct hashmap processes;	/* by pid */
	struct list_head exited;	/* threads, oldest exit first */
	unsigned int nr_exited;
	u64 dropped_maps;		/* to stay under SNAPSHOT_MAPPINGS_MAX */
};

void snapshot_tasks__init(struct snapshot_tasks *tasks);
void snapshot_tasks__clear(struct snapshot_tasks *tasks);
int snapshot_tasks__fold(struct snapshot_tasks *tasks, const union perf_event *event, u64 time);
int snapshot_tasks__replay(const struct snapshot_tasks *tasks, const struct hashmap *sampled,
			   snapshot_entry_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_TASKS_H */
