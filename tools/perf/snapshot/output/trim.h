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

/**
 * snapshot__trim() - take out of a window what is not wanted, and count what will not resolve
 * @snapshot: whose description gets that, and the rest
 * @window: surveyed and loaded
 * @evlist: the recorded events
 * @replay: of the task history, for this snapshot
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot__trim(struct snapshot *snapshot, struct snapshot_window *window,
		   struct evlist *evlist, const struct snapshot_replay *replay);

#endif /* __PERF_SNAPSHOT_OUTPUT_TRIM_H */
