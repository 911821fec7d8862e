/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pairing the BEGINs of a duration trigger with its ENDs. For the trigger thread only,
 * which must report in order of time.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_DEADLINE_H
#define __PERF_SNAPSHOT_TRIGGER_DEADLINE_H

#include <linux/list.h>

#include "snapshot/base/id-map.h"

/**
 * struct snapshot_overdue - A thread that is late
 * @pid: the process
 * @tid: the thread
 * @deadline: that it has missed
 */
struct snapshot_overdue {
	u32 pid, tid;
	u64 deadline;
};

/**
 * struct snapshot_deadlines - The threads that are between BEGIN and END
 * @threshold: after which one is overdue
 * @heartbeat: each BEGIN ends the one before
 * @threads: by key
 * @running: by deadline
 */
struct snapshot_deadlines {
	u64 threshold;
	bool heartbeat;
	struct hashmap threads;
	struct list_head running;
};

/**
 * snapshot_deadlines__init() - begin with no thread
 * @deadlines: the trigger's threads
 * @threshold: after which one is overdue
 * @heartbeat: whether each BEGIN ends the one before
 */
void snapshot_deadlines__init(struct snapshot_deadlines *deadlines, u64 threshold, bool heartbeat);

/**
 * snapshot_deadlines__clear() - forget all
 * @deadlines: the trigger's threads
 */
void snapshot_deadlines__clear(struct snapshot_deadlines *deadlines);

/**
 * snapshot_deadlines__begin() - note a BEGIN
 * @deadlines: the trigger's threads
 * @key: the tid, or anything else that tells threads apart
 * @pid: the process
 * @tid: the thread
 * @time: in the events' clock
 */
void snapshot_deadlines__begin(struct snapshot_deadlines *deadlines, long key, u32 pid, u32 tid,
			       u64 time);

/**
 * snapshot_deadlines__end() - note an END
 * @deadlines: the trigger's threads
 * @key: as for its BEGIN
 *
 * An END whose BEGIN was not seen is ignored.
 */
void snapshot_deadlines__end(struct snapshot_deadlines *deadlines, long key);

/**
 * snapshot_deadlines__forget() - forget one thread
 * @deadlines: the trigger's threads
 * @key: as for its BEGIN
 */
void snapshot_deadlines__forget(struct snapshot_deadlines *deadlines, long key);

/**
 * snapshot_deadlines__forget_process() - forget the threads of a process
 * @deadlines: the trigger's threads
 * @pid: the process
 *
 * After an exec, which ends every thread's calls, and one thread's tid without an EXIT.
 */
void snapshot_deadlines__forget_process(struct snapshot_deadlines *deadlines, u32 pid);

/**
 * snapshot_deadlines__next() - find the earliest deadline
 * @deadlines: the trigger's threads
 *
 * Return: It, or UINT64_MAX.
 */
u64 snapshot_deadlines__next(const struct snapshot_deadlines *deadlines);

/**
 * snapshot_deadlines__expire() - take one thread that is overdue
 * @deadlines: the trigger's threads
 * @now: the time, in the events' clock
 * @overdue: gets it
 *
 * Return: Whether there was one.
 */
bool snapshot_deadlines__expire(struct snapshot_deadlines *deadlines, u64 now,
				struct snapshot_overdue *overdue);

#endif /* __PERF_SNAPSHOT_TRIGGER_DEADLINE_H */
