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

/* In a FORK record that is to give a reader nothing but a fresh task. */
#define SNAPSHOT_NO_PARENT	((u32)-1)

/**
 * struct snapshot_process - One process
 * @pid: its own
 * @ppid: its parent's
 * @mappings: what it has mapped
 * @since: from then on, they resolve each address that it had as it was
 * @unresolved_from: 0, or from when records of it may have been lost
 * @threads: the leader, if it is there, comes first
 */
struct snapshot_process {
	u32 pid, ppid;
	struct snapshot_mappings *mappings;
	u64 since, unresolved_from;
	struct list_head threads;
};

/**
 * struct snapshot_tasks - That state
 * @threads: by tid
 * @processes: by pid
 * @exited: threads, oldest exit first
 * @nr_exited: how many are in @exited
 * @lost_until: the end of the last loss of records
 * @incomplete: since that, there may be processes that are not here
 */
struct snapshot_tasks {
	struct hashmap threads;
	struct hashmap processes;
	struct list_head exited;
	unsigned int nr_exited;
	u64 lost_until;
	bool incomplete;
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
 * snapshot_tasks__expire() - forget the tasks that exited long ago
 * @tasks: the tasks
 * @time: up to which all records have been applied
 */
void snapshot_tasks__expire(struct snapshot_tasks *tasks, u64 time);

/**
 * snapshot_tasks__lose() - make every process unresolved, as records were lost
 * @tasks: the tasks
 * @from: none of those was older
 * @to: nor newer
 *
 * An exec ends the gap, and so do the records of a scan.
 */
void snapshot_tasks__lose(struct snapshot_tasks *tasks, u64 from, u64 to);

/**
 * snapshot_tasks__idle() - note that a process has not run since it was scanned
 * @tasks: the tasks
 * @pid: the process
 * @until: not before then
 */
void snapshot_tasks__idle(struct snapshot_tasks *tasks, u32 pid, u64 until);

/**
 * snapshot_tasks__swept() - note that every living process has been looked at
 * @tasks: the tasks
 * @started: the end of the loss that this was for. What is unresolved from before is dead.
 * @time: now
 */
void snapshot_tasks__swept(struct snapshot_tasks *tasks, u64 started, u64 time);

/**
 * snapshot_tasks__since() - find from when a replay says whose thread a tid is
 * @tasks: the tasks
 * @tid: the tid
 * @otherwise: the answer if it does not
 *
 * Return: The time.
 */
u64 snapshot_tasks__since(const struct snapshot_tasks *tasks, u32 tid, u64 otherwise);

/**
 * snapshot_tasks__process_of() - look up a thread's process
 * @tasks: the tasks
 * @tid: the thread
 *
 * Return: It, or NULL.
 */
const struct snapshot_process *snapshot_tasks__process_of(const struct snapshot_tasks *tasks,
							  u32 tid);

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
