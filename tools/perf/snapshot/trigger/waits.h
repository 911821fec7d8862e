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

/* Forget who is on each CPU. */
void snapshot_waits__clear(struct snapshot_timer *timer);

/* A thread is not waiting. */
void snapshot_waits__forget(struct snapshot_timer *timer, u32 tid);

/*
 * A record has come from that thread and CPU. Call this before looking for what was due by then.
 * An exec may have @renamed the thread.
 */
void snapshot_waits__is_on(struct snapshot_timer *timer, u32 cpu, u32 tid, bool renamed);

/* Decide on the wake-ups that no record has decided on. The rings must just have been read. */
void snapshot_waits__look(struct snapshot_timer *timer, u64 now);

/* When that is next due, or UINT64_MAX. */
u64 snapshot_waits__next(const struct snapshot_timer *timer);

#endif /* __PERF_SNAPSHOT_TRIGGER_WAITS_H */
