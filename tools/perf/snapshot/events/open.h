/* SPDX-License-Identifier: GPL-2.0 */
/* Opening the events, and keeping the recorder's own work out of them. For the main thread. */
#ifndef __PERF_SNAPSHOT_EVENTS_OPEN_H
#define __PERF_SNAPSHOT_EVENTS_OPEN_H

#include "snapshot/events/configure.h"

/* Raise the limit on descriptors, and make room for them. This reports its own errors. */
int snapshot_events__reserve_fds(const struct snapshot_events *events);

/*
 * Open one list, without the threads that have exited. Returns -ESRCH, silently, if none is left.
 * This reports its own errors.
 */
int snapshot_events__open(struct snapshot_events *events, enum snapshot_list list);

/*
 * Apply the filters. The process @helper, unless it is 0, counts as the recorder too. All of the
 * recorder's threads must exist, since they are left out by tid. This reports its own errors.
 */
int snapshot_events__filter(struct snapshot_events *events, pid_t helper);

/* Have a patched kernel drop the recorder's own hits of a tracepoint on a whole CPU. */
int snapshot_events__ignore_us(const struct snapshot_events *events, int fd);

#endif /* __PERF_SNAPSHOT_EVENTS_OPEN_H */
