/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_HISTORY_HISTORY_H
#define __PERF_SNAPSHOT_HISTORY_HISTORY_H

#include "snapshot/history/kernel-objects.h"
#include "snapshot/history/tasks.h"

#define SNAPSHOT_HOLES_MAX	16

/* The times for which the state of tasks is known. */
struct snapshot_known {
	u64 since;
	unsigned int nr_holes;
	struct snapshot_hole {
		u64 from, to;
	} holes[SNAPSHOT_HOLES_MAX];
};

/*
 * What every task was called and had mapped, at every instant since
 * known.since: a folded state for that instant, and a log of what came after.
 * The log is a ring of fixed size. When it is full its oldest records are
 * folded, whether or not samples that old remain.
 */
struct snapshot_history {
	struct snapshot_tasks tasks;
	struct snapshot_kernel_objects objects;
	struct snapshot_known known;
	char *log;
	size_t size;
	u64 head, tail;
	bool damaged;	/* memory ran out; start again from /proc */
};

/* The smallest log: any one record must fit, wherever the ring stands. */
#define SNAPSHOT_HISTORY_MIN	(256 * 1024)

int snapshot_history__init(struct snapshot_history *history, size_t size);
void snapshot_history__exit(struct snapshot_history *history);

void snapshot_history__add(struct snapshot_history *history, const union perf_event *event,
			   const struct snapshot_stamp *stamp);
void snapshot_history__fold(struct snapshot_history *history, u64 before);
void snapshot_history__restart(struct snapshot_history *history, u64 time);
void snapshot_history__add_hole(struct snapshot_history *history, u64 from, u64 to);
int snapshot_history__replay(const struct snapshot_history *history, struct hashmap *sampled,
			     u64 until, snapshot_entry_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_HISTORY_H */
