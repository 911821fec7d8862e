/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The task history: what every task was called and had mapped, at every instant since
 * some time. It is a state for that time, and a log of the records that came after. To
 * fold a record is to apply it to the state, and drop it from the log. Callers hold the
 * sideband's lock.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_HISTORY_H
#define __PERF_SNAPSHOT_HISTORY_HISTORY_H

#include "snapshot/history/kernel-objects.h"
#include "snapshot/history/tasks.h"

#define SNAPSHOT_HOLES_MAX	16

/**
 * struct snapshot_known - The times for which the state of tasks is known
 * @since: from then on
 * @nr_holes: how many exceptions there are
 * @holes: those
 */
struct snapshot_known {
	u64 since;
	unsigned int nr_holes;
	struct snapshot_hole {
		u64 from, to;
	} holes[SNAPSHOT_HOLES_MAX];
};

/**
 * struct snapshot_history - The task history
 * @tasks: the folded state of tasks
 * @objects: and of everything else
 * @known: when it can be trusted
 * @log: a ring of entries. When it is full, the oldest are folded even if samples need
 *	them.
 * @size: its size
 * @head: the bytes ever added
 * @tail: and those ever folded
 * @damaged: memory ran out; start again from /proc
 */
struct snapshot_history {
	struct snapshot_tasks tasks;
	struct snapshot_kernel_objects objects;
	struct snapshot_known known;
	char *log;
	size_t size;
	u64 head, tail;
	bool damaged;
};

/* The smallest log: any one record must fit, wherever the ring stands. */
#define SNAPSHOT_HISTORY_MIN	(256 * 1024)

/**
 * snapshot_history__init() - make an empty history
 * @history: the task history
 * @size: of its log, at least SNAPSHOT_HISTORY_MIN
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_history__init(struct snapshot_history *history, size_t size);

/**
 * snapshot_history__exit() - free it
 * @history: the task history
 */
void snapshot_history__exit(struct snapshot_history *history);

/**
 * snapshot_history__add() - add a sideband record
 * @history: the task history
 * @event: the record
 * @stamp: its task and its time
 *
 * Records must come in an order that agrees with cause and effect.
 */
void snapshot_history__add(struct snapshot_history *history, const union perf_event *event,
			   const struct snapshot_stamp *stamp);

/**
 * snapshot_history__fold() - fold the old records
 * @history: the task history
 * @before: no sample older than this will be asked about again
 */
void snapshot_history__fold(struct snapshot_history *history, u64 before);

/**
 * snapshot_history__restart() - forget every task, as records were lost
 * @history: the task history
 * @time: as of which the next records describe them afresh
 */
void snapshot_history__restart(struct snapshot_history *history, u64 time);

/**
 * snapshot_history__add_hole() - note a time for which the state is not known
 * @history: the task history
 * @from: its start
 * @to: its end
 */
void snapshot_history__add_hole(struct snapshot_history *history, u64 from, u64 to);

/**
 * snapshot_history__replay - give @fn the state, then the log
 * @history: the history
 * @sampled: who is in the samples, or NULL; it is added to
 * @until: the time of the last sample
 * @fn: takes each record
 * @arg: for @fn
 *
 * Return: 0, -ENOMEM or what @fn returned.
 */
int snapshot_history__replay(const struct snapshot_history *history, struct hashmap *sampled,
			     u64 until, snapshot_entry_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_HISTORY_H */
