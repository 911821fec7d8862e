// SPDX-License-Identifier: GPL-2.0
/* From the samples of a duration trigger to its deadlines. */
#include "util/evsel.h"
#include "util/sample.h"
#include "snapshot/events/purpose.h"
#include "snapshot/trigger/function.h"
#include "snapshot/trigger/timer.h"
#include "snapshot/trigger/trigger.h"

void snapshot_timer__init(struct snapshot_timer *timer, const struct snapshot_trigger *trigger)
{
	*timer = (struct snapshot_timer){ .trigger = trigger };
	snapshot_deadlines__init(&timer->deadlines, trigger->threshold, trigger->heartbeat);
	snapshot_calls__init(&timer->calls, trigger->threshold);
}

void snapshot_timer__clear(struct snapshot_timer *timer)
{
	snapshot_deadlines__clear(&timer->deadlines);
	snapshot_calls__clear(&timer->calls);
}

static enum snapshot_site_result apply_site(struct snapshot_timer *timer __maybe_unused,
					    struct evsel *evsel __maybe_unused,
					    struct perf_sample *sample __maybe_unused)
{
#ifdef HAVE_SNAPSHOT_FUNCTIONS
	struct snapshot_stack_point at = { sample->pid, sample->tid, .time = sample->time };
	const void *fields = perf_sample__rawptr(sample, SNAPSHOT_SITE_FIELD);

	if (fields)
		return snapshot_site__apply(timer->trigger->timing, fields, &at, &timer->calls);
#endif
	return SNAPSHOT_SITE_DONE;
}

bool snapshot_timer__sample(struct snapshot_timer *timer, struct evsel *evsel,
			    struct perf_sample *sample)
{
	enum snapshot_site_result result = SNAPSHOT_SITE_DONE;
	long key = timer->trigger->ops->key(sample);

	if (timer->trigger->timing)
		result = apply_site(timer, evsel, sample);
	else if (snapshot_purpose(evsel)->ends)
		snapshot_deadlines__end(&timer->deadlines, key);
	else
		snapshot_deadlines__begin(&timer->deadlines, key, sample->pid, sample->tid,
					  sample->time);

	if (result == SNAPSHOT_SITE_CUT_SHORT && !timer->warned) {
		pr_warning("--snapshot-on '%s': a call ended in a tail call, and the time in that is not counted; to catch a stall there, time the function that it jumps to, or its caller\n",
			   timer->trigger->text);
		timer->warned = true;
	}
	return result != SNAPSHOT_SITE_TOO_MANY;
}

void snapshot_timer__forget_thread(struct snapshot_timer *timer, u32 pid, u32 tid, bool exited)
{
	snapshot_deadlines__forget(&timer->deadlines, tid);
	snapshot_calls__forget_thread(&timer->calls, pid, tid, exited);
}

void snapshot_timer__forget_process(struct snapshot_timer *timer, u32 pid)
{
	snapshot_deadlines__forget_process(&timer->deadlines, pid);
	snapshot_calls__forget_process(&timer->calls, pid);
}

u64 snapshot_timer__next(const struct snapshot_timer *timer)
{
	return min(snapshot_deadlines__next(&timer->deadlines),
		   snapshot_calls__next(&timer->calls));
}

bool snapshot_timer__expire(struct snapshot_timer *timer, u64 now,
			    struct snapshot_overdue *overdue)
{
	return snapshot_deadlines__expire(&timer->deadlines, now, overdue) ||
	       snapshot_calls__expire(&timer->calls, now, overdue);
}
