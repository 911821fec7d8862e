// SPDX-License-Identifier: GPL-2.0
/* From the scheduler's samples to deadlines. kind-wait.c chooses the events and the fields. */
#include "util/sample.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/trigger/trigger.h"
#include "snapshot/trigger/waits.h"

static void end_wait(struct snapshot_timer *timer, u32 tid, u64 time)
{
	struct snapshot_deadlines *deadlines = &timer->deadlines;

	if (!snapshot_deadlines__is_open(deadlines, tid))
		return;

	/* Membership can take a read of /proc, so it is not checked as a wait begins. */
	if (!snapshot_members__has(timer->members, tid, /*afresh=*/false)) {
		snapshot_deadlines__forget(deadlines, tid);
		return;
	}

	timer->hits++;
	snapshot_deadlines__end(deadlines, tid, time);
	if (timer->trigger->incident == SNAPSHOT_INCIDENT_THROTTLED)
		snapshot_throttle__runs(&timer->throttle, tid, time);
}

void snapshot_waits__sample(struct snapshot_timer *timer, struct evsel *evsel,
			    const struct perf_sample *sample)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);
	const struct snapshot_field *fields = info->fields.list;
	const struct snapshot_opening wait = {
		.tid = snapshot_field__number(&fields[0], sample), .time = sample->time,
	};
	bool woken = info->fields.nr > 1;
	u32 cpu = woken ? snapshot_field__number(&fields[1], sample) : sample->cpu;
	u32 *running = cpu < timer->nr_cpus ? &timer->running[cpu] : NULL;

	if (info->ends) {
		if (!woken && running)
			*running = wait.tid;
		end_wait(timer, wait.tid, wait.time);
		return;
	}

	/* A thread can be woken before it has gone to sleep, and then just goes on. */
	if (woken && (wait.tid == sample->tid || (running && *running == wait.tid)))
		return;

	/* One that has left its CPU was not waiting, whatever went unseen. */
	if (!woken)
		snapshot_deadlines__forget(&timer->deadlines, wait.tid);
	if (wait.tid && snapshot_members__on(timer->members, cpu))
		snapshot_deadlines__begin(&timer->deadlines, wait.tid, &wait, 0);
}

bool snapshot_waits__expire(struct snapshot_timer *timer, u64 now, struct snapshot_overdue *overdue)
{
	bool found = snapshot_throttle__expire(&timer->throttle, now, overdue);

	while (!found && snapshot_deadlines__expire(&timer->deadlines, now, overdue)) {
		if (!snapshot_members__has(timer->members, overdue->begin.tid, /*afresh=*/true))
			continue;

		found = timer->trigger->incident != SNAPSHOT_INCIDENT_THROTTLED;
		if (!found)
			snapshot_throttle__suspect(&timer->throttle, &overdue->begin);
	}
	if (found)
		overdue->begin.pid = snapshot_task__process(overdue->begin.tid);
	return found;
}
