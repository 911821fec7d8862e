/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_ANALYZE_SCHED_STATE_H
#define __PERF_SNAPSHOT_ANALYZE_SCHED_STATE_H

#include <stdbool.h>
#include <sys/types.h>

struct evsel;
struct perf_sample;

struct snapshot_sched_state {
	struct evsel *sched_switch;
	bool other_pids;	/* the tracepoints' are not the samples' */
};

struct snapshot_sched_change {
	bool stops;		/* the sample's own thread leaves its CPU */
	const char *state;	/* in which it does; NULL if it is dead */
	pid_t runs, woken;	/* -1 for none, or if that is not known */
};

struct snapshot_sched_change snapshot_sched_state__read(struct snapshot_sched_state *sched,
							struct evsel *evsel,
							const struct perf_sample *sample);

#endif /* __PERF_SNAPSHOT_ANALYZE_SCHED_STATE_H */
