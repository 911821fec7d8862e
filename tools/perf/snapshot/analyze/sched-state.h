/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the scheduler's tracepoints say about threads. The readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_ANALYZE_SCHED_STATE_H
#define __PERF_SNAPSHOT_ANALYZE_SCHED_STATE_H

#include <stdbool.h>
#include <sys/types.h>

struct evsel;
struct perf_sample;

/**
 * struct snapshot_sched_state - What is carried from one sample to the next
 * @sched_switch: that event, or NULL. The caller sets it.
 * @other_pids: the tracepoints' are not the samples'
 */
struct snapshot_sched_state {
	struct evsel *sched_switch;
	bool other_pids;
};

/**
 * struct snapshot_sched_change - What one sample says
 * @stops: the sample's own thread leaves its CPU
 * @state: in which it does; NULL if it is dead
 * @runs: -1 for none, or if that is not known
 * @woken: -1 for none, or if that is not known
 * @by_thread: the sample's own has done that, and no interrupt
 */
struct snapshot_sched_change {
	bool stops;
	const char *state;
	pid_t runs, woken;
	bool by_thread;
};

/**
 * snapshot_sched_state__read() - read a sample of any event, in order of time
 * @sched: the state
 * @evsel: the event
 * @sample: the sample
 *
 * Return: What has changed, which may be nothing.
 */
struct snapshot_sched_change snapshot_sched_state__read(struct snapshot_sched_state *sched,
							struct evsel *evsel,
							const struct perf_sample *sample);

#endif /* __PERF_SNAPSHOT_ANALYZE_SCHED_STATE_H */
