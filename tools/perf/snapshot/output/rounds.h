/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The order of a file's records. For the writer only.
 *
 * A reader sorts records by time, and can let go of them only at the end of a round. So a
 * large file has a slice of each window in turn, and no window is loaded before it is due.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_ROUNDS_H
#define __PERF_SNAPSHOT_OUTPUT_ROUNDS_H

#include "snapshot/file/perf-data.h"
#include "snapshot/output/records.h"

/* Add the gathered windows and their history to @file, which keeps any error. */
void snapshot_records__write(struct snapshot_records *records, struct snapshot_perf_data *file);

#endif /* __PERF_SNAPSHOT_OUTPUT_ROUNDS_H */
