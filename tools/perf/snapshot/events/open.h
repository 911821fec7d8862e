/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_EVENTS_OPEN_H
#define __PERF_SNAPSHOT_EVENTS_OPEN_H

#include "snapshot/events/configure.h"

/* Each reports its own errors. */
int snapshot_events__reserve_fds(const struct snapshot_events *events, unsigned int *spare);
int snapshot_events__open(struct snapshot_events *events, enum snapshot_list list);
int snapshot_events__filter(struct snapshot_events *events);

#endif /* __PERF_SNAPSHOT_EVENTS_OPEN_H */
