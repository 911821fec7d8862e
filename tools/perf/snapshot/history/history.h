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

/* The log's own entries. PAD fills the end that the next entry would cross. */
enum {
	SNAPSHOT_ENTRY_PAD = PERF_RECORD_USER_TYPE_START,
	SNAPSHOT_ENTRY_LOST,
	SNAPSHOT_ENTRY_IDLE,
	SNAPSHOT_ENTRY_SWEPT,
};

static inline bool snapshot_entry__is_of_task(const union perf_event *event)
{
	const u32 type = event->header.type;

	return type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_MMAP2 || type == PERF_RECORD_NAMESPACES ||
	       type >= SNAPSHOT_ENTRY_PAD;
}

#define SNAPSHOT_IDLE_MAX	256

/* The body of the log's own entries. See snapshot_tasks__lose() and the functions after it. */
struct snapshot_notice {
	struct perf_event_header header;	/* has the type */
	u64 time;				/* the entry's other time, besides its stamp's */
	u32 nr;					/* how many processes are idle */
	u32 pids[SNAPSHOT_IDLE_MAX];
};

/* The task history. */
struct snapshot_history {
	struct snapshot_tasks tasks;	/* the folded state of tasks */
	struct snapshot_kernel_objects objects;	/* the folded state of everything else */
	u64 horizon;			/* the time of the last record that was folded */
	/* A ring of entries. When it is full, the oldest are folded even if samples need them. */
	char *log;
	size_t size;
	u64 head;			/* the bytes ever added */
	u64 tail;			/* the bytes ever folded */
	bool damaged;			/* memory ran out; start again from /proc */
};

/* The smallest log: any one record must fit, wherever the ring stands. */
#define SNAPSHOT_HISTORY_MIN	(256 * 1024)

/* @size is that of its log, and at least SNAPSHOT_HISTORY_MIN. */
int snapshot_history__init(struct snapshot_history *history, size_t size);

void snapshot_history__exit(struct snapshot_history *history);

/* Add a sideband record. Records must come in an order that agrees with cause and effect. */
void snapshot_history__add(struct snapshot_history *history, const union perf_event *event,
			   const struct snapshot_stamp *stamp);

/* Fold the old records. No sample older than @before will be asked about again. */
void snapshot_history__fold(struct snapshot_history *history, u64 before);

/* Apply any entry of a log to a state. */
int snapshot_history__apply(struct snapshot_tasks *tasks, const union perf_event *event, u64 time);

/* Add an entry of the log's own. The header of @notice is filled in. */
void snapshot_history__notice(struct snapshot_history *history, u32 type,
			      struct snapshot_notice *notice, u64 now);

/* Step through the log from @pos, which is its tail at first. Returns NULL at the end. */
const struct snapshot_entry *snapshot_history__next(const struct snapshot_history *history,
						    u64 *pos);

/* Give @fn every record of a task, folded or not, as it is kept. */
void snapshot_history__walk(const struct snapshot_history *history, snapshot_entry_fn fn,
			    void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_HISTORY_H */
