/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The order of a file's records. For the writer only.
 *
 * A reader sorts records by time, and can let go of them only at the end of a round. So a
 * large file has a slice of each window in turn, and no window is loaded before it is due.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_ROUNDS_H
#define __PERF_SNAPSHOT_OUTPUT_ROUNDS_H

#include "snapshot/capture/snapshot.h"
#include "snapshot/file/perf-data.h"
#include "snapshot/history/replay.h"

/**
 * snapshot__write_records() - trim a snapshot's windows, and add them and its history
 * @snapshot: its windows have been surveyed.
 * @history: the records of the task history
 * @replay: that gave those
 * @file: gets all, or an error
 */
void snapshot__write_records(struct snapshot *snapshot, const struct strbuf *history,
			     const struct snapshot_replay *replay, struct snapshot_perf_data *file);

#endif /* __PERF_SNAPSHOT_OUTPUT_ROUNDS_H */
