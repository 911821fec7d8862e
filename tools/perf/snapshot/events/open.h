/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Opening the events, and keeping the recorder's own doings out of them. For the main
 * thread only.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_OPEN_H
#define __PERF_SNAPSHOT_EVENTS_OPEN_H

#include "snapshot/events/configure.h"

/**
 * snapshot_events__reserve_fds() - raise the limit on descriptors
 * @events: the recorder's events
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_events__reserve_fds(const struct snapshot_events *events);

/**
 * snapshot_events__open() - open one list, without the threads that have exited
 * @events: the recorder's events
 * @list: which
 *
 * Return: 0, -ESRCH if no thread is left, or an error that has been reported.
 */
int snapshot_events__open(struct snapshot_events *events, enum snapshot_list list);

/**
 * snapshot_events__filter() - apply the filters
 * @events: the recorder's events
 * @helper: a process that counts as the recorder too, or 0
 *
 * All of the recorder's threads must exist, since they are left out by tid.
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_events__filter(struct snapshot_events *events, pid_t helper);

/**
 * snapshot_events__ignore_us() - have a patched kernel drop the recorder's own hits
 * @events: the recorder's, whose filters have been set
 * @fd: of a tracepoint, on a whole CPU
 *
 * Return: 0, or a negative errno.
 */
int snapshot_events__ignore_us(const struct snapshot_events *events, int fd);

#endif /* __PERF_SNAPSHOT_EVENTS_OPEN_H */
