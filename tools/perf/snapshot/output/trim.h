/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_OUTPUT_TRIM_H
#define __PERF_SNAPSHOT_OUTPUT_TRIM_H

#include "snapshot/history/history.h"
#include "snapshot/capture/snapshot.h"

struct evlist;

int snapshot__trim(struct snapshot *snapshot, struct snapshot_window *window,
		   struct evlist *evlist, const struct snapshot_known *known);

#endif /* __PERF_SNAPSHOT_OUTPUT_TRIM_H */
