/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names of a run's snapshots, and which of them are kept. The main thread sets it
 * up, and then it is the writer's.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_RETENTION_H
#define __PERF_SNAPSHOT_OUTPUT_RETENTION_H

#include <stdbool.h>
#include <linux/list.h>
#include <linux/types.h>

#include "snapshot/base/atomic-file.h"
#include "snapshot/base/id-map.h"

struct snapshot_options;

/**
 * struct snapshot_retention - The snapshots that this run has written
 * @path: perf.data
 * @keep_files: either may be 0, for no limit
 * @keep_bytes: either may be 0, for no limit
 * @quota: the most bytes of all snapshots in its directory, or 0
 * @files: oldest first
 * @last_stamp: in the newest's name
 * @warned: that files go for want of space
 * @warned_of_quota: that it cannot be kept to
 * @sources: what they were taken for, to a count of its files
 */
struct snapshot_retention {
	const char *path;
	u64 keep_files, keep_bytes, quota;
	struct list_head files;
	u64 last_stamp;
	bool warned, warned_of_quota;
	struct hashmap sources;
};

/**
 * snapshot_retention__init() - check that snapshots can be written, and change nothing
 * @retention: the run's files
 * @options: the settings, which must outlive this
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_retention__init(struct snapshot_retention *retention,
			     const struct snapshot_options *options);

/**
 * snapshot_retention__exit() - free the list, and leave the files
 * @retention: the run's files
 */
void snapshot_retention__exit(struct snapshot_retention *retention);

/**
 * snapshot_retention__begin() - move an earlier run's file aside, as recording starts
 * @retention: the run's files
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_retention__begin(struct snapshot_retention *retention);

/**
 * snapshot_retention__publish() - name a finished file, and make it the newest
 * @retention: the run's files
 * @draft: the file
 * @wall_time: for its name
 * @source: stands for its trigger, or is NULL
 * @path: gets the name, for the caller to free
 *
 * Return: 0, or a negative errno.
 */
int snapshot_retention__publish(struct snapshot_retention *retention,
				struct snapshot_atomic_file *draft,
				u64 wall_time, const void *source, char **path);

/**
 * snapshot_retention__prune() - remove files until the limit holds, or only those worth
 *	keeping are left
 * @retention: the run's files
 * @busy: says whether a file must wait. No other goes in its stead.
 * @arg: for @busy
 */
void snapshot_retention__prune(struct snapshot_retention *retention,
			       bool (*busy)(void *arg, const char *path), void *arg);

/* Remove any run's files until --snapshot-quota holds. The one at @busy, if any, must stay. */
void snapshot_retention__keep_quota(struct snapshot_retention *retention, const char *busy);

/**
 * snapshot_retention__make_room() - remove the least valuable file, as the disk is full
 * @retention: the run's files
 * @bytes: nothing is removed unless that can lead to this much room
 * @busy: as for snapshot_retention__prune()
 * @arg: for @busy
 *
 * Return: Whether one was removed.
 */
bool snapshot_retention__make_room(struct snapshot_retention *retention, u64 bytes,
				   bool (*busy)(void *arg, const char *path), void *arg);

#endif /* __PERF_SNAPSHOT_OUTPUT_RETENTION_H */
