/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --snapshot-quota: one limit for the snapshots in a directory, whichever run or recorder wrote
 * them. There is no state, so any number of recorders can keep to it together.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_QUOTA_H
#define __PERF_SNAPSHOT_OUTPUT_QUOTA_H

#include <sys/stat.h>
#include <linux/types.h>

/* The build-id cache gets this part of the quota, and the snapshots get the rest. */
#define SNAPSHOT_QUOTA_CACHE_SHARE	4

/* With a history, the snapshots leave it at least this part of that rest. */
#define SNAPSHOT_QUOTA_HISTORY_SHARE	4

/* What the snapshots beside @path take. */
u64 snapshot_quota__used(const char *path);

/* Returns how dear a file is, from 0; or a negative number if it must stay. */
typedef int (*snapshot_worth_fn)(void *arg, const struct stat *st);

/*
 * Remove the snapshots beside @path, those of least @worth and then the oldest first, until they
 * take @bytes. Returns whether they do. No recorder's newest is removed.
 */
bool snapshot_quota__enforce(const char *path, u64 bytes, snapshot_worth_fn worth, void *arg);

#endif /* __PERF_SNAPSHOT_OUTPUT_QUOTA_H */
