/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A second state of the tasks, which follows the task history at its own pace. The history's is as
 * old as the oldest sample, and this one tells what was mapped as each new sample was taken. It
 * belongs to one thread, which holds no lock when it calls.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_FOLLOWER_H
#define __PERF_SNAPSHOT_HISTORY_FOLLOWER_H

#include "util/strbuf.h"
#include "snapshot/history/tasks.h"

struct snapshot_sideband;

struct snapshot_follower {
	struct snapshot_tasks tasks;
	struct strbuf entries;	/* copied from the log */
	size_t applied;		/* how many bytes of those are in @tasks */
	u64 position;		/* in the log, up to which it has been copied */
	bool in_step;		/* no entry has been missed */
};

void snapshot_follower__init(struct snapshot_follower *follower);
void snapshot_follower__exit(struct snapshot_follower *follower);

/* Get all that has happened up to now. None of it is applied yet. */
int snapshot_follower__read(struct snapshot_follower *follower, struct snapshot_sideband *sideband);

/* Apply what has happened up to @time. Returns the time of the next change, or UINT64_MAX. */
u64 snapshot_follower__advance(struct snapshot_follower *follower, u64 time);

/* The code that a process has at @address, or NULL. It is valid until the next advance. */
const struct perf_record_mmap2 *snapshot_follower__find(const struct snapshot_follower *follower,
							u32 pid, u64 address);

#endif /* __PERF_SNAPSHOT_HISTORY_FOLLOWER_H */
