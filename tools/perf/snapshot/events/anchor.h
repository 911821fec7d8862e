/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_EVENTS_ANCHOR_H
#define __PERF_SNAPSHOT_EVENTS_ANCHOR_H

struct snapshot_events;
struct snapshot_trigger;

/* Keeping the triggers' uprobes in the tasks that inherit them. */

void snapshot_anchors__configure(struct snapshot_events *events);
int snapshot_anchors__open(struct snapshot_events *events);
void snapshot_anchors__close(struct snapshot_events *events,
			     const struct snapshot_trigger *trigger);

#endif /* __PERF_SNAPSHOT_EVENTS_ANCHOR_H */
