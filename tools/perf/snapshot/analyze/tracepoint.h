/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a tracepoint's sample. Without libtraceevent there are none. */
#ifndef __PERF_SNAPSHOT_ANALYZE_TRACEPOINT_H
#define __PERF_SNAPSHOT_ANALYZE_TRACEPOINT_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/compiler.h>
#include <linux/types.h>

struct evsel;
struct perf_sample;

#ifdef HAVE_LIBTRACEEVENT
/* Write all fields as members of a JSON object, each with a comma after it. */
void snapshot_tracepoint__json(FILE *fp, struct evsel *evsel, const struct perf_sample *sample);
#else
static inline void snapshot_tracepoint__json(FILE *fp __maybe_unused,
					     struct evsel *evsel __maybe_unused,
					     const struct perf_sample *sample __maybe_unused)
{
}
#endif

#endif /* __PERF_SNAPSHOT_ANALYZE_TRACEPOINT_H */
