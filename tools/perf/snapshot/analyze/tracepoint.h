/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_ANALYZE_TRACEPOINT_H
#define __PERF_SNAPSHOT_ANALYZE_TRACEPOINT_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/compiler.h>
#include <linux/types.h>

struct evsel;
struct perf_sample;

#ifdef HAVE_LIBTRACEEVENT
bool snapshot_tracepoint__get(struct evsel *evsel, const struct perf_sample *sample,
			      const char *name,
			      u64 *value);
void snapshot_tracepoint__json(FILE *fp, struct evsel *evsel, const struct perf_sample *sample);
#else
static inline bool snapshot_tracepoint__get(struct evsel *evsel __maybe_unused,
					    const struct perf_sample *sample __maybe_unused,
					    const char *name __maybe_unused,
					    u64 *value __maybe_unused)
{
	return false;
}

static inline void snapshot_tracepoint__json(FILE *fp __maybe_unused,
					     struct evsel *evsel __maybe_unused,
					     const struct perf_sample *sample __maybe_unused)
{
}
#endif

#endif /* __PERF_SNAPSHOT_ANALYZE_TRACEPOINT_H */
