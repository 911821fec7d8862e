/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_ANCHOR_H
#define __PERF_SNAPSHOT_ANCHOR_H

struct snapshot_events;

/* Keeping the triggers' uprobes in the tasks that inherit them. */

void snapshot_anchors__configure(struct snapshot_events *events);
int snapshot_anchors__open(struct snapshot_events *events);
void snapshot_anchors__close(struct snapshot_events *events);

#endif /* __PERF_SNAPSHOT_ANCHOR_H */
