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

struct snapshot_process {
	u32 pid;
	u32 ppid;			/* its parent's */
	struct snapshot_mappings *mappings;	/* what it has mapped */
	u64 since;	/* from this time on, @mappings resolves its addresses correctly */
	u64 unresolved_from;		/* 0, or from when records of it may have been lost */
	struct list_head threads;	/* the leader, if it is there, comes first */
};

struct snapshot_tasks {
	struct hashmap threads;		/* by tid */
	struct hashmap processes;	/* by pid */
	struct list_head exited;	/* threads, oldest exit first */
	unsigned int nr_exited;		/* how many are in @exited */
	u64 lost_until;			/* the end of the last loss of records */
	bool incomplete;		/* since that loss, some processes may be missing here */
};

void snapshot_tasks__init(struct snapshot_tasks *tasks);
void snapshot_tasks__clear(struct snapshot_tasks *tasks);

/* The two share their mappings. @to is to be cleared, even after an error. */
int snapshot_tasks__copy(struct snapshot_tasks *to, const struct snapshot_tasks *from);

/* Apply a record. Records that are not about a task are ignored. */
int snapshot_tasks__fold(struct snapshot_tasks *tasks, const union perf_event *event, u64 time);

/* Forget the tasks that exited long before @time, up to which all records have been applied. */
void snapshot_tasks__expire(struct snapshot_tasks *tasks, u64 time);

/*
 * Make every process unresolved, as records between @from and @to were lost. An exec ends the gap,
 * and so do the records of a scan.
 */
void snapshot_tasks__lose(struct snapshot_tasks *tasks, u64 from, u64 to);

/* Note that a process has not run between its scan and @until. */
void snapshot_tasks__idle(struct snapshot_tasks *tasks, u32 pid, u64 until);

/*
 * Note that every living process has been looked at, after a loss that ended at @started. Whatever
 * is still unresolved from before that is dead.
 */
void snapshot_tasks__swept(struct snapshot_tasks *tasks, u64 started, u64 time);

/* From when a replay says whose thread a tid is; or @otherwise if it does not. */
u64 snapshot_tasks__since(const struct snapshot_tasks *tasks, u32 tid, u64 otherwise);

const struct snapshot_process *snapshot_tasks__process_of(const struct snapshot_tasks *tasks,
							  u32 tid);

/* Give @fn the records that build this state in a reader, for @sampled or, if NULL, for all. */
int snapshot_tasks__replay(const struct snapshot_tasks *tasks, const struct hashmap *sampled,
			   snapshot_entry_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_TASKS_H */
