/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which of a window's records go into the file, and the account of the rest. For the
 * writer only.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_TRIM_H
#define __PERF_SNAPSHOT_OUTPUT_TRIM_H

#include "snapshot/history/replay.h"
#include "snapshot/capture/snapshot.h"

struct evlist;

/*
 * Take out of a loaded window what is not wanted, and count in the description what will not
 * resolve.
 */
int snapshot__trim(struct snapshot *snapshot, struct snapshot_window *window,
		   struct evlist *evlist, const struct snapshot_replay *replay);

#endif /* __PERF_SNAPSHOT_OUTPUT_TRIM_H */
