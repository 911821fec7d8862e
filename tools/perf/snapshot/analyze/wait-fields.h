/* SPDX-License-Identifier: GPL-2.0 */
/* The samples of waits, for readers that have no model of the threads. */
#ifndef __PERF_SNAPSHOT_ANALYZE_WAIT_FIELDS_H
#define __PERF_SNAPSHOT_ANALYZE_WAIT_FIELDS_H

#include <stdbool.h>
#include <stdio.h>

struct evsel;
struct perf_sample;
struct snapshot_wait;

/* Each returns false, and does nothing, for a sample of anything else. */
bool snapshot_wait__read(struct snapshot_wait *wait, struct evsel *evsel,
			 const struct perf_sample *sample);
bool snapshot_wait__fprintf(struct evsel *evsel, const struct perf_sample *sample, FILE *fp);

#endif /* __PERF_SNAPSHOT_ANALYZE_WAIT_FIELDS_H */
