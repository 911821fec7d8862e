/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_OUTPUT_RETENTION_H
#define __PERF_SNAPSHOT_OUTPUT_RETENTION_H

#include <stdbool.h>
#include <linux/list.h>
#include <linux/types.h>

#include "snapshot/base/atomic-file.h"
#include "snapshot/base/id-map.h"

/* The snapshots that this run has written. */
struct snapshot_store {
	const char *path;		/* perf.data */
	u64 keep_files, keep_bytes;	/* either may be 0, for no limit */
	struct list_head files;		/* oldest first */
	u64 last_stamp;
	struct hashmap sources;		/* what they were taken for, to a count of its files */
};

int snapshot_store__init(struct snapshot_store *store, const char *path, u64 keep_files,
			 u64 keep_bytes);
void snapshot_store__exit(struct snapshot_store *store);
int snapshot_store__begin(struct snapshot_store *store);
int snapshot_store__publish(struct snapshot_store *store, struct snapshot_draft *draft,
			    u64 wall_time, const void *source, char **path);
void snapshot_store__prune(struct snapshot_store *store, bool (*busy)(void *arg, const char *path),
			   void *arg);

#endif /* __PERF_SNAPSHOT_OUTPUT_RETENTION_H */
