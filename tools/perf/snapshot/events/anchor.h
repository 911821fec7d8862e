/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping the triggers' uprobes in the tasks that inherit them. For the main thread
 * only.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_ANCHOR_H
#define __PERF_SNAPSHOT_EVENTS_ANCHOR_H

struct evsel;
struct snapshot_events;

/**
 * snapshot_anchors__configure() - keep the kernel from swapping inherited events, if it
 *	can be
 * @events: the recorder's events
 *
 * Call it before the events are opened.
 */
void snapshot_anchors__configure(struct snapshot_events *events);

/**
 * snapshot_anchors__open() - failing that, keep the probes in every process
 * @events: the recorder's events
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_anchors__open(struct snapshot_events *events);

/**
 * snapshot_anchors__close() - undo that
 * @events: the recorder's events
 * @evsel: whose probes to let go of, or NULL for all
 */
void snapshot_anchors__close(struct snapshot_events *events, const struct evsel *evsel);

#endif /* __PERF_SNAPSHOT_EVENTS_ANCHOR_H */
