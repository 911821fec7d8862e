/* SPDX-License-Identifier: GPL-2.0 */
/* The overwrite rings of an image, as the windows of a snapshot. */
#ifndef __PERF_SNAPSHOT_PERSIST_OLD_RINGS_H
#define __PERF_SNAPSHOT_PERSIST_OLD_RINGS_H

#include <linux/types.h>

struct evlist;
struct snapshot;
struct snapshot_region_image;

/*
 * Only records that parse are kept, and the rest become losses. Their times must be from @started
 * to @ended. The snapshot's end is raised to that of the last.
 */
int snapshot__add_old_rings(struct snapshot *snapshot, const struct snapshot_region_image *image,
			    struct evlist *evlist, u64 started, u64 ended);

#endif /* __PERF_SNAPSHOT_PERSIST_OLD_RINGS_H */
