/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-throttle thread, which reads the CPU quotas above a task for the trigger thread. A
 * cgroup's files can hang, and every other trigger would then hang with them.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_QUOTA_READER_H
#define __PERF_SNAPSHOT_TRIGGER_QUOTA_READER_H

#include "snapshot/base/cgroup.h"

#define SNAPSHOT_QUOTAS_MAX	4

struct snapshot_quota {
	struct snapshot_cpu_quota counts;
	u64 inode;	/* of its cgroup */
	size_t len;	/* of that one's path */
};

/**
 * struct snapshot_quota_reading - A question, which comes back with its answer
 * @tid: the task
 * @since: when the task's wait began; the reader only passes it back
 * @until: when the wait ended, or 0; also only passed back
 * @nr: how many of the task's cgroup and its ancestors have a quota
 * @quotas: the nearest first
 * @cgroup: the path of the task's cgroup, below the mount point
 */
struct snapshot_quota_reading {
	u32 tid;
	u64 since, until;

	unsigned int nr;
	struct snapshot_quota quotas[SNAPSHOT_QUOTAS_MAX];
	char cgroup[PATH_MAX];
};

struct snapshot_quota_reader;

/* Returns NULL if the thread cannot be started. */
struct snapshot_quota_reader *snapshot_quota_reader__new(void);

/* @reader may be NULL. If its thread hangs, the thread and its memory are left behind. */
void snapshot_quota_reader__delete(struct snapshot_quota_reader *reader);

/* For poll(): it is readable while there is an answer. */
int snapshot_quota_reader__fd(const struct snapshot_quota_reader *reader);

/* Neither blocks: they return false if the queue is full or empty. Answers come in order. */
bool snapshot_quota_reader__ask(struct snapshot_quota_reader *reader, u32 tid, u64 since,
				u64 until);
bool snapshot_quota_reader__receive(struct snapshot_quota_reader *reader,
				    struct snapshot_quota_reading *reading);

#endif /* __PERF_SNAPSHOT_TRIGGER_QUOTA_READER_H */
