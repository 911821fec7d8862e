/* SPDX-License-Identifier: GPL-2.0 */
/* A tracepoint is thinned if a frequency or a period leaves some of its hits out. */
#ifndef __PERF_SNAPSHOT_EVENTS_THINNING_H
#define __PERF_SNAPSHOT_EVENTS_THINNING_H

#include <stdbool.h>
#include <stddef.h>

struct evlist;
struct evsel;

/* --snapshot-stalls thins this one on purpose. It has those who reclaim at a memory limit. */
#define SNAPSHOT_RECLAIM_EVENT	"vmscan:mm_vmscan_memcg_reclaim_begin"
#define SNAPSHOT_RECLAIM_PERIOD	17

#define SNAPSHOT_THINNING_TEXT	256

bool snapshot_thinning__applies(const struct evsel *evsel);
int snapshot_thinning__scnprintf(struct evsel *evsel, char *buf, size_t size);

/* Say in a few words which events are thinned. Returns 0 if none is. */
int snapshot_thinning__summary(struct evlist *evlist, char *buf, size_t size);

#endif /* __PERF_SNAPSHOT_EVENTS_THINNING_H */
