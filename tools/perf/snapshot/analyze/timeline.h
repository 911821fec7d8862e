/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_ANALYZE_TIMELINE_H
#define __PERF_SNAPSHOT_ANALYZE_TIMELINE_H

#include "util/auxtrace.h"
#include "snapshot/analyze/input.h"
#include "snapshot/analyze/sched-state.h"
#include "snapshot/analyze/timeline-rows.h"

struct perf_time_interval;

#define SNAPSHOT_FRAMES_MAX	1024

struct snapshot_timeline {
	struct snapshot_input input;
	struct snapshot_timeline_rows rows;
	struct itrace_synth_opts itrace;
	struct perf_time_interval *ranges;
	int nr_ranges;

	int nr_surveyed;		/* events; the next three come from them */
	struct evsel *profile;		/* whose stacks make the flame chart */
	struct snapshot_sched_state sched;
	bool switches;			/* of either kind are in the file */

	u64 first, last;
	u64 drawn, untimed;
	unsigned int aux_errors;
	const char *frames[SNAPSHOT_FRAMES_MAX];	/* of the sample at hand, leaf first */
	unsigned int nr_frames;
};

void snapshot_timeline__init(struct snapshot_timeline *tl);
int snapshot_timeline__draw(struct snapshot_timeline *tl, FILE *fp);

#endif /* __PERF_SNAPSHOT_ANALYZE_TIMELINE_H */
