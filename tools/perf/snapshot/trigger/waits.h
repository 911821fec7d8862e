/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the scheduler's samples to the deadlines of runnable, blocked and throttled. For
 * the trigger thread only.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_WAITS_H
#define __PERF_SNAPSHOT_TRIGGER_WAITS_H

#include "snapshot/trigger/timer.h"

/* Act on the trigger's samples, in order of time. */
void snapshot_waits__sample(struct snapshot_timer *timer, struct evsel *evsel,
			    const struct perf_sample *sample);

/* Take one recorded thread that has waited for too long, if there is one. */
bool snapshot_waits__expire(struct snapshot_timer *timer, u64 now,
			    struct snapshot_overdue *overdue);

#endif /* __PERF_SNAPSHOT_TRIGGER_WAITS_H */
