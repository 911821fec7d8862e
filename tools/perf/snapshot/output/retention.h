/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_OUTPUT_RETENTION_H
#define __PERF_SNAPSHOT_OUTPUT_RETENTION_H

#include <stdbool.h>
#include <linux/list.h>
#include <linux/types.h>

#include "snapshot/base/atomic-file.h"
#include "snapshot/base/id-map.h"

/* The snapshots that this run has written. */
struct snapshot_retention {
	const char *path;		/* perf.data */
	u64 keep_files, keep_bytes;	/* either may be 0, for no limit */
	struct list_head files;		/* oldest first */
	u64 last_stamp;
	struct hashmap sources;		/* what they were taken for, to a count of its files */
};

int snapshot_retention__init(struct snapshot_retention *retention, const char *path, u64 keep_files,
			     u64 keep_bytes);
void snapshot_retention__exit(struct snapshot_retention *retention);
int snapshot_retention__begin(struct snapshot_retention *retention);
int snapshot_retention__publish(struct snapshot_retention *retention,
				struct snapshot_atomic_file *draft,
				u64 wall_time, const void *source, char **path);
void snapshot_retention__prune(struct snapshot_retention *retention,
			       bool (*busy)(void *arg, const char *path),
			       void *arg);

#endif /* __PERF_SNAPSHOT_OUTPUT_RETENTION_H */
