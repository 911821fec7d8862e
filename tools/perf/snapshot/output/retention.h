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

/* The snapshots that this run has written. */
struct snapshot_retention {
	const char *path;	/* perf.data */
	u64 keep_files;		/* 0 for no limit */
	u64 keep_bytes;		/* 0 for no limit */
	u64 quota;		/* the most bytes of all snapshots in its directory, or 0 */
	struct list_head files;	/* oldest first */
	u64 last_stamp;		/* the time stamp in the newest file's name */
	bool warned;		/* the user has been told that files are removed for space */
	bool warned_of_quota;	/* the user has been told that @quota cannot be kept */
	struct hashmap sources;	/* what they were taken for, to a count of its files */
};

/* Check that snapshots can be written, and change nothing. This reports its own errors. */
int snapshot_retention__init(struct snapshot_retention *retention,
			     const struct snapshot_options *options);

void snapshot_retention__exit(struct snapshot_retention *retention);

/* Move an earlier run's file aside, as recording starts. This reports its own errors. */
int snapshot_retention__begin(struct snapshot_retention *retention);

/* Write @base with the time of day at its end, in hundredths of a second, to @path. */
void snapshot_stamped_name(char *path, size_t size, const char *base, u64 hundredths);

/*
 * Name a finished file, and make it the newest. @source stands for its trigger, if any. The caller
 * frees @path.
 */
int snapshot_retention__publish(struct snapshot_retention *retention,
				struct snapshot_atomic_file *draft,
				u64 wall_time, const void *source, char **path);

/*
 * Remove files until the limit holds, or only those worth keeping are left. One that is @busy
 * waits, and no other goes in its place.
 */
void snapshot_retention__prune(struct snapshot_retention *retention,
			       bool (*busy)(void *arg, const char *path), void *arg);

/* Remove any run's files until --snapshot-quota holds. The one at @busy, if any, must stay. */
void snapshot_retention__keep_quota(struct snapshot_retention *retention, const char *busy);

/*
 * Remove the least valuable file as the disk is full, but only if that can lead to room for
 * @bytes. Returns whether one was removed.
 */
bool snapshot_retention__make_room(struct snapshot_retention *retention, u64 bytes,
				   bool (*busy)(void *arg, const char *path), void *arg);

#endif /* __PERF_SNAPSHOT_OUTPUT_RETENTION_H */
