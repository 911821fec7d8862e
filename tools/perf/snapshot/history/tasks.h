/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of every task at one instant, folded from sideband records. Callers hold
 * the sideband's lock.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_TASKS_H
#define __PERF_SNAPSHOT_HISTORY_TASKS_H

#include <linux/list.h>

#include "snapshot/base/id-map.h"
#include "snapshot/events/stamp.h"

/**
 * struct snapshot_tasks - That state
 * @threads: by tid
 * @processes: by pid
 * @exited: threads, oldest exit first
 * @nr_exited: how many are in @exited
 * @dropped_maps: to stay under SNAPSHOT_MAPPINGS_MAX
 */
struct snapshot_tasks {
	struct hashmap threads;
	struct hashmap processes;
	struct list_head exited;
	unsigned int nr_exited;
	u64 dropped_maps;
};

/**
 * snapshot_tasks__init() - begin with no task
 * @tasks: the tasks
 */
void snapshot_tasks__init(struct snapshot_tasks *tasks);

/**
 * snapshot_tasks__clear() - forget all
 * @tasks: the tasks
 */
void snapshot_tasks__clear(struct snapshot_tasks *tasks);

/**
 * snapshot_tasks__fold() - apply a record
 * @tasks: the tasks
 * @event: the record
 * @time: the record's
 *
 * Records that are not about a task are ignored.
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_tasks__fold(struct snapshot_tasks *tasks, const union perf_event *event, u64 time);

/**
 * snapshot_tasks__replay() - give the records that build this state in a reader
 * @tasks: the tasks
 * @sampled: who is in the samples, or NULL
 * @fn: takes each record
 * @arg: for @fn
 *
 * Return: 0, or what @fn returned.
 */
int snapshot_tasks__replay(const struct snapshot_tasks *tasks, const struct hashmap *sampled,
			   snapshot_entry_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_TASKS_H */
