/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_TIMER_H
#define __PERF_SNAPSHOT_TRIGGER_TIMER_H

#include "snapshot/trigger/calls.h"
#include "snapshot/trigger/deadline.h"

struct evsel;
struct perf_sample;
struct snapshot_trigger;

/* What one duration trigger has open. Only one of the two tables is ever used. */
struct snapshot_timer {
	const struct snapshot_trigger *trigger;
	struct snapshot_deadlines deadlines;	/* between two events */
	struct snapshot_calls calls;		/* of a function */
	bool warned;
};

void snapshot_timer__init(struct snapshot_timer *timer, const struct snapshot_trigger *trigger);
void snapshot_timer__clear(struct snapshot_timer *timer);

bool snapshot_timer__sample(struct snapshot_timer *timer, struct evsel *evsel,
			    struct perf_sample *sample);
void snapshot_timer__forget_thread(struct snapshot_timer *timer, u32 pid, u32 tid, bool exited);
void snapshot_timer__forget_process(struct snapshot_timer *timer, u32 pid);

u64 snapshot_timer__next(const struct snapshot_timer *timer);
bool snapshot_timer__expire(struct snapshot_timer *timer, u64 now,
			    struct snapshot_overdue *overdue);

#endif /* __PERF_SNAPSHOT_TRIGGER_TIMER_H */
