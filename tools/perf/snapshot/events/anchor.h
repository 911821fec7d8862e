/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the triggers' uprobes in the tasks that inherit them. For the main thread only. */
#ifndef __PERF_SNAPSHOT_EVENTS_ANCHOR_H
#define __PERF_SNAPSHOT_EVENTS_ANCHOR_H

struct evsel;
struct snapshot_events;

/* Keep the kernel from swapping inherited events, if possible. Call before opening the events. */
void snapshot_anchors__configure(struct snapshot_events *events);

/* If swaps cannot be prevented, keep the probes in every process. This reports its own errors. */
int snapshot_anchors__open(struct snapshot_events *events);

/* Let go of the probes of @evsel, or with NULL of all. */
void snapshot_anchors__close(struct snapshot_events *events, const struct evsel *evsel);

#endif /* __PERF_SNAPSHOT_EVENTS_ANCHOR_H */
