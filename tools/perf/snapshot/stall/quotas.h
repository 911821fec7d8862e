/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-quotas thread, which notes when CPU quotas hold cgroups back, and who is in those.
 * The kernel has no tracepoint for that. It is a thread because the files of a cgroup can
 * hang. Any other thread may call these.
 */
#ifndef __PERF_SNAPSHOT_STALL_QUOTAS_H
#define __PERF_SNAPSHOT_STALL_QUOTAS_H

#include "util/mutex.h"
#include "snapshot/base/cgroup.h"
#include "snapshot/base/clock.h"
#include "snapshot/base/id-map.h"
#include "snapshot/base/thread.h"
#include "snapshot/file/info.h"

#define SNAPSHOT_QUOTA_VICTIMS	8

/**
 * struct snapshot_quota_victim - Where a trigger's thread was. It may be gone by the next
 *	reading
 * @tid: the thread, or 0
 * @cpu_dir: its cgroup of that controller; NULL until it has been looked up
 * @freezer: the path of the one that could freeze it, or NULL
 */
struct snapshot_quota_victim {
	u32 tid;
	char *cpu_dir, *freezer;
};

/**
 * struct snapshot_quotas - That thread
 * @thread: the thread
 * @clock: the events'
 * @done_fd: an eventfd that it signals after each reading
 * @cpu: that controller's hierarchy. This and the next are the thread's own.
 * @counters: what each cgroup's last said, by inode
 * @lock: guards what follows. No file is read under it.
 * @throttlings: the recent ones, oldest first
 * @nr_tids: that those list
 * @read_at: when the last whole reading began
 * @victims: the last few
 * @nr_victims: how many there have been
 */
struct snapshot_quotas {
	struct snapshot_thread thread;
	const struct snapshot_clock *clock;
	int done_fd;
	struct snapshot_hierarchy cpu;
	struct hashmap counters;

	struct mutex lock;	/* for what follows */
	struct list_head throttlings;
	size_t nr_tids;
	u64 read_at;
	struct snapshot_quota_victim victims[SNAPSHOT_QUOTA_VICTIMS];
	unsigned int nr_victims;
};

/**
 * snapshot_quotas__start() - start the thread
 * @quotas: all zeroes
 * @clock: the events'
 *
 * Return: 0, or a negative errno.
 */
int snapshot_quotas__start(struct snapshot_quotas *quotas, const struct snapshot_clock *clock);

/**
 * snapshot_quotas__stop() - end it, and free all
 * @quotas: need not have been started
 *
 * Return: False if it hangs. Nothing is freed then.
 */
bool snapshot_quotas__stop(struct snapshot_quotas *quotas);

/**
 * snapshot_quotas__watch() - have a thread's cgroups looked up, and do not wait
 * @quotas: the thread
 * @tid: a trigger's victim
 */
void snapshot_quotas__watch(struct snapshot_quotas *quotas, u32 tid);

/**
 * snapshot_quotas__describe() - wait a moment for a fresh reading, and give all that is known
 * @quotas: the thread
 * @info: gets two tables, and the victim's cgroup
 * @read_at: gets the time of the last reading, or UINT64_MAX if there can be no quotas
 *
 * For one thread at a time.
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_quotas__describe(struct snapshot_quotas *quotas, struct snapshot_info *info,
			      u64 *read_at);

#endif /* __PERF_SNAPSHOT_STALL_QUOTAS_H */
