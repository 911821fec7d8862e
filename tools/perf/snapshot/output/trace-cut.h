/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which of a snapshot's Intel PT goes into the file, and the account of the rest. For the
 * writer only.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_TRACE_CUT_H
#define __PERF_SNAPSHOT_OUTPUT_TRACE_CUT_H

#include "snapshot/capture/snapshot.h"

struct evlist;

/*
 * Cut the trace that is too old to have a thread, and that which is too late. The windows must
 * have been surveyed.
 */
int snapshot__cut_trace(struct snapshot *snapshot, struct evlist *evlist, u64 started);

#endif /* __PERF_SNAPSHOT_OUTPUT_TRACE_CUT_H */
