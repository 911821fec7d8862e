/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Drawing a file's records as the rows of a trace viewer. The readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_ANALYZE_TIMELINE_H
#define __PERF_SNAPSHOT_ANALYZE_TIMELINE_H

#include "util/auxtrace.h"
#include "snapshot/analyze/input.h"
#include "snapshot/analyze/timeline-rows.h"

struct perf_time_interval;

#define SNAPSHOT_FRAMES_MAX	1024

/**
 * struct snapshot_timeline - A conversion
 * @input: the file
 * @rows: what is drawn
 * @itrace: what to decode
 * @ranges: --time, or NULL. The caller's to set and to free.
 * @nr_ranges: how many
 * @nr_surveyed: events that the next three come from
 * @profile: whose stacks make the flame chart
 * @sched_switch: that event, or NULL
 * @other_pids: the tracepoints' are not the samples'
 * @switches: of either kind are in the file
 * @first: the earliest time that was drawn
 * @last: the latest
 * @drawn: how many records
 * @untimed: samples that had no time
 * @aux_errors: of the decoder
 * @frames: of the sample at hand, leaf first
 * @nr_frames: how many
 */
struct snapshot_timeline {
	struct snapshot_input input;
	struct snapshot_timeline_rows rows;
	struct itrace_synth_opts itrace;
	struct perf_time_interval *ranges;
	int nr_ranges;

	int nr_surveyed;
	struct evsel *profile;
	struct evsel *sched_switch;
	bool other_pids, switches;

	u64 first, last;
	u64 drawn, untimed;
	unsigned int aux_errors;
	const char *frames[SNAPSHOT_FRAMES_MAX];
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
