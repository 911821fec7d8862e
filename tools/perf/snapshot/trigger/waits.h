/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the scheduler's samples to the deadlines of runnable, blocked and throttled. For
 * the trigger thread only.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_WAITS_H
#define __PERF_SNAPSHOT_TRIGGER_WAITS_H

#include "snapshot/trigger/timer.h"

/**
 * snapshot_waits__sample() - act on one of the trigger's samples, in order of time
 * @timer: the trigger's
 * @evsel: the event
 * @sample: the sample
 */
void snapshot_waits__sample(struct snapshot_timer *timer, struct evsel *evsel,
			    const struct perf_sample *sample);

/**
 * snapshot_waits__expire() - take one recorded thread that has waited for too long
 * @timer: the trigger's
 * @now: the time, in the events' clock
 * @overdue: gets it
 *
 * Return: Whether there was one.
 */
bool snapshot_waits__expire(struct snapshot_timer *timer, u64 now,
			    struct snapshot_overdue *overdue);

#endif /* __PERF_SNAPSHOT_TRIGGER_WAITS_H */
