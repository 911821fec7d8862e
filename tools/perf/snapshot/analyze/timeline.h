/* SPDX-License-Identifier: GPL-2.0 */
/* Drawing a file's records as the rows of a trace viewer. The readers have one thread. */
#ifndef __PERF_SNAPSHOT_ANALYZE_TIMELINE_H
#define __PERF_SNAPSHOT_ANALYZE_TIMELINE_H

#include "util/auxtrace.h"
#include "snapshot/analyze/input.h"
#include "snapshot/analyze/timeline-rows.h"

struct perf_time_interval;

#define SNAPSHOT_TIMELINE_FRAMES	1024

struct snapshot_timeline {
	struct snapshot_input input;
	struct snapshot_timeline_rows rows;	/* what is drawn */
	struct itrace_synth_opts itrace;	/* what to decode */
	/* --time, or NULL. The caller's to set and to free. */
	struct perf_time_interval *ranges;
	int nr_ranges;
	struct hashmap threads;	/* the tids that are wanted, if not all are. Likewise. */

	int nr_surveyed;			/* events that the next three come from */
	struct evsel *profile;			/* whose stacks make the flame chart */
	struct evsel *sched_switch;		/* sched:sched_switch, or NULL */
	bool other_pids;	/* the pids in tracepoint fields differ from the samples' */
	bool switches;	/* the file has sched_switch samples or switch records */

	u64 first;				/* the earliest time that was drawn */
	u64 last;				/* the latest */
	u64 drawn;				/* how many records */
	u64 untimed;				/* samples that had no time */
	unsigned int aux_errors;		/* of the decoder */
	const char *frames[SNAPSHOT_TIMELINE_FRAMES];	/* of the sample at hand, leaf first */
	unsigned int nr_frames;
};

void snapshot_timeline__init(struct snapshot_timeline *tl);

/*
 * Convert the open input. @more may add rows of its own at the end. The caller checks @fp for
 * errors. This reports its own errors.
 */
int snapshot_timeline__draw(struct snapshot_timeline *tl, FILE *fp,
			    int (*more)(struct snapshot_timeline *tl));

#endif /* __PERF_SNAPSHOT_ANALYZE_TIMELINE_H */
