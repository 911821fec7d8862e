// SPDX-License-Identifier: GPL-2.0
/* From the samples of a duration trigger to its deadlines. */
#include <errno.h>
#include <stdint.h>

#include "util/cpumap.h"
#include "util/debug.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/probe/probes.h"
#include "snapshot/trigger/traps.h"
#include "snapshot/trigger/trigger.h"
#include "snapshot/trigger/waits.h"

static enum snapshot_repeat repeat_of(const struct snapshot_trigger *trigger)
{
	if (trigger->heartbeat)
		return SNAPSHOT_REPEAT_RESTARTS;
	if (trigger->pairing == SNAPSHOT_PAIR_WAITER)
		return SNAPSHOT_REPEAT_IGNORED;
	if (snapshot_trigger__has_key(trigger))
		return SNAPSHOT_REPEAT_UNTIL_LATE;
	return SNAPSHOT_REPEAT_NESTS;
}

int snapshot_timer__init(struct snapshot_timer *timer, const struct snapshot_trigger *trigger,
			 struct snapshot_members *members)
{
	u64 threshold = trigger->threshold;

	timer->trigger = trigger;
	timer->members = members;
	timer->kernel = (struct snapshot_kernel_timer){ trigger, .fd = -1 };
	if (trigger->incident == SNAPSHOT_INCIDENT_THROTTLED)
		threshold = snapshot_throttle__init(&timer->throttle, threshold);
	snapshot_deadlines__init(&timer->deadlines, threshold, repeat_of(trigger),
				 snapshot_trigger__has_key(trigger) ? SNAPSHOT_KEYS_MAX : SIZE_MAX);
	snapshot_calls__init(&timer->calls, threshold);
	snapshot_id_map__init(&timer->traps);

	timer->nr_cpus = cpu__max_cpu().cpu;
	timer->running = calloc(timer->nr_cpus, sizeof(*timer->running));
	if (timer->running)
		snapshot_waits__clear(timer);
	return timer->running && threshold ? 0 : -ENOMEM;
}

int snapshot_timer__fd(const struct snapshot_timer *timer)
{
	const struct snapshot_quota_reader *reader = timer->throttle.reader;

	return reader ? snapshot_quota_reader__fd(reader) : timer->kernel.fd;
}

void snapshot_timer__lose(struct snapshot_timer *timer, u64 from, u64 now)
{
	timer->lost_from = from;
	timer->since = now;
	snapshot_deadlines__clear(&timer->deadlines);
	snapshot_calls__clear(&timer->calls);
	snapshot_id_map__clear(&timer->traps);
	snapshot_throttle__clear(&timer->throttle);
	if (timer->running)
		snapshot_waits__clear(timer);
}

void snapshot_timer__clear(struct snapshot_timer *timer, u64 from, u64 now)
{
	snapshot_kernel_timer__clear(&timer->kernel);
	snapshot_timer__lose(timer, from, now);
	timer->void_from = from;
	timer->void_to = now;
}

void snapshot_timer__exit(struct snapshot_timer *timer)
{
	snapshot_kernel_timer__close(&timer->kernel);
	snapshot_timer__lose(timer, 0, 0);
	snapshot_throttle__exit(&timer->throttle);
	free(timer->running);
}

/* Each CPU has an idle task, and all are called 0. */
static long thread_key(const struct perf_sample *sample)
{
	return sample->tid ? (long)sample->tid : -1 - (long)sample->cpu;
}

#ifdef HAVE_SNAPSHOT_FUNCTIONS
static void cut_short(struct snapshot_timer *timer)
{
	if (!timer->warned)
		pr_warning("--snapshot-on '%s': a call ended in a tail call, and the time in that is not counted; to catch a stall there, time the function that it jumps to, or its caller\n",
			   timer->trigger->text);
	timer->warned = true;
}

static bool apply_to_calls(struct snapshot_timer *timer, const struct snapshot_site_hit *hit,
			   const struct snapshot_stack_point *at)
{
	struct snapshot_calls *calls = &timer->calls;

	if (hit->entry && snapshot_calls__enter(calls, at, hit->caller_probed))
		return false;

	switch (hit->kind) {
	case SNAPSHOT_SITE_RETURNED:
	case SNAPSHOT_SITE_RETURN:
		snapshot_calls__leave(calls, at);
		break;
	case SNAPSHOT_SITE_TAIL_CALL:
		if (hit->taken && snapshot_calls__tail_call(calls, at))
			cut_short(timer);
		break;
	case SNAPSHOT_SITE_REPEAT:
		if (hit->taken)
			snapshot_calls__repeat(calls, at);
		break;
	case SNAPSHOT_SITE_THROW:
		snapshot_calls__throw(calls, at);
		break;
	case SNAPSHOT_SITE_GO_RECOVER:
	case SNAPSHOT_SITE_GO_EXIT:
	case SNAPSHOT_SITE_LAND:
		snapshot_calls__land(calls, at);
		break;
	case SNAPSHOT_SITE_PLAIN:
	default:
		break;
	}
	return true;
}

static bool apply_site(struct snapshot_timer *timer, const struct snapshot_evsel_info *info,
		       union perf_event *event, struct perf_sample *sample)
{
	const struct snapshot_version *versions = timer->trigger->probes[0]->versions;
	const void *fields = sample->raw_data + info->fields.list->offset;
	struct snapshot_stack_point at;
	struct snapshot_site_hit hit;

	if (!sample->raw_size)
		return true;

	hit = snapshot_site__read(&versions[snapshot_site__version(fields)].timing, fields);
	at = (struct snapshot_stack_point){
		sample->pid, sample->tid, hit.goroutine, hit.frame, sample->time, event,
		{ sample->ip, hit.sp },
		snapshot_traps__take(&timer->traps, sample->tid, sample->ip),
	};
	if (timer->trigger->pairing == SNAPSHOT_PAIR_FRAME)
		return apply_to_calls(timer, &hit, &at);

	if (hit.kind == SNAPSHOT_SITE_LAND)
		snapshot_deadlines__unwind(&timer->deadlines, thread_key(sample), at.frame,
					   at.time);
	return true;
}
#else
static bool apply_site(struct snapshot_timer *timer __maybe_unused,
		       const struct snapshot_evsel_info *info __maybe_unused,
		       union perf_event *event __maybe_unused,
		       struct perf_sample *sample __maybe_unused)
{
	return true;
}
#endif

static void refuse_keys(struct snapshot_timer *timer, u64 nr, u64 from, u64 to)
{
	if (!timer->refused && snapshot_trigger__has_key(timer->trigger))
		pr_warning("--snapshot-on '%s': %d keys are open, so new ones are not timed for now; check that END has the key of BEGIN, or narrow it with --filter\n",
			   timer->trigger->text, SNAPSHOT_KEYS_MAX);
	else if (!timer->refused)
		pr_warning("--snapshot-on '%s': too many threads are being timed, so others are not for now; narrow it with --filter\n",
			   timer->trigger->text);
	timer->refused += nr;
	timer->refused_from = timer->refused_from ?: from;
	timer->refused_to = to;
}

/* Unless they are the key, the fields of a BEGIN are its stack pointer. */
static void apply_point(struct snapshot_timer *timer, const struct snapshot_evsel_info *info,
			union perf_event *event, const struct perf_sample *sample)
{
	const struct snapshot_opening opening = { sample->pid, sample->tid, sample->time, event };
	const enum snapshot_pairing pairing = timer->trigger->pairing;
	long key = thread_key(sample);
	u64 frame = 0;

	if (snapshot_trigger__has_key(timer->trigger))
		key = snapshot_fields__hash(&info->fields, sample,
					    pairing == SNAPSHOT_PAIR_KEY ? 0 : sample->pid);
	else if (info->fields.nr)
		frame = snapshot_field__number(info->fields.list, sample);

	if (info->ends)
		snapshot_deadlines__end(&timer->deadlines, key, sample->time);
	else if (!snapshot_deadlines__begin(&timer->deadlines, key, &opening, frame))
		refuse_keys(timer, 1, sample->time, sample->time);
}

bool snapshot_timer__sample(struct snapshot_timer *timer, struct evsel *evsel,
			    union perf_event *event, struct perf_sample *sample)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);

	if (sample->time < timer->since)
		return true;

	if (timer->trigger->pairing == SNAPSHOT_PAIR_WAITER) {
		snapshot_waits__sample(timer, evsel, sample);
		return true;
	}

	if (info->traps) {
		/* The wait of a hit that the filter drops would be taken for a later call's. */
		if (!timer->trigger->filtered)
			snapshot_traps__sample(&timer->traps, sample);
		return true;
	}

	timer->hits += !info->ends;
	timer->calls.durations.tid = sample->tid;
	timer->deadlines.durations.tid = sample->tid;
	if (info->sites)
		return apply_site(timer, info, event, sample);

	apply_point(timer, info, event, sample);
	return true;
}

/* A request with a key outlives its thread, and one of the kernel's its process too. */
void snapshot_timer__forget_thread(struct snapshot_timer *timer, u32 pid, u32 tid, bool exited)
{
	switch (timer->trigger->pairing) {
	case SNAPSHOT_PAIR_FRAME:
		snapshot_traps__take(&timer->traps, tid, 0);
		snapshot_calls__forget_thread(&timer->calls, pid, tid, exited);
		break;
	case SNAPSHOT_PAIR_PROCESS_KEY:
		if (pid == tid)
			snapshot_deadlines__forget_process(&timer->deadlines, pid);
		break;
	case SNAPSHOT_PAIR_WAITER:
		if (timer->trigger->incident == SNAPSHOT_INCIDENT_THROTTLED)
			snapshot_throttle__forget(&timer->throttle, tid);
		snapshot_waits__forget(timer, tid);
		break;
	case SNAPSHOT_PAIR_THREAD:
		snapshot_deadlines__forget(&timer->deadlines, tid);
		break;
	case SNAPSHOT_PAIR_KEY:
	default:
		break;
	}
}

void snapshot_timer__forget_process(struct snapshot_timer *timer, u32 pid)
{
	/* The thread that has called exec has taken the id of the main one, which is gone. */
	if (timer->trigger->pairing == SNAPSHOT_PAIR_WAITER)
		snapshot_waits__forget(timer, pid);
	else if (timer->trigger->pairing != SNAPSHOT_PAIR_KEY)
		snapshot_deadlines__forget_process(&timer->deadlines, pid);
	snapshot_calls__forget_process(&timer->calls, pid);
}

u64 snapshot_timer__next(const struct snapshot_timer *timer)
{
	const u64 next = min(snapshot_deadlines__next(&timer->deadlines),
			     snapshot_calls__next(&timer->calls));

	return min(next, snapshot_waits__next(timer));
}

bool snapshot_timer__expire(struct snapshot_timer *timer, u64 now,
			    struct snapshot_overdue *overdue)
{
	if (timer->trigger->pairing == SNAPSHOT_PAIR_WAITER)
		return snapshot_waits__expire(timer, now, overdue);

	return snapshot_deadlines__expire(&timer->deadlines, now, overdue) ||
	       snapshot_calls__expire(&timer->calls, now, overdue);
}

static const struct snapshot_durations *durations_of(const struct snapshot_timer *timer)
{
	return timer->trigger->pairing == SNAPSHOT_PAIR_FRAME ? &timer->calls.durations :
								&timer->deadlines.durations;
}

u64 snapshot_timer__longest(const struct snapshot_timer *timer)
{
	if (timer->trigger->incident == SNAPSHOT_INCIDENT_THROTTLED)
		return timer->throttle.longest;
	return durations_of(timer)->longest;
}

u64 snapshot_timer__end_of(const struct snapshot_timer *timer, u64 began, u64 *tid)
{
	return snapshot_durations__end_of(durations_of(timer), began, tid);
}

bool snapshot_timer__report(struct snapshot_timer *timer, const struct perf_deadline_report *report)
{
	struct snapshot_durations *durations = (void *)durations_of(timer);
	const u64 due = report->began + timer->trigger->threshold;

	if (report->began < timer->void_to && due >= timer->void_from)
		return false;
	/* A back-up's report counts only for a duration that the samples have lost track of. */
	if (!timer->kernel.alone && report->began >= timer->since)
		return false;
	if (report->type == PERF_DEADLINE_LATE)
		return timer->kernel.alone || due >= timer->lost_from;

	durations->tid = timer->trigger->pairing == SNAPSHOT_PAIR_WAITER ? 0 : report->tid;
	snapshot_durations__add(durations, report->began, report->time, true);
	return false;
}

u64 snapshot_timer__count(struct snapshot_timer *timer, u64 now, u64 *blind_since)
{
	const struct perf_deadline_status old = timer->counts, *new = &timer->counts;

	if (!timer->kernel.alone)
		return 0;

	timer->counts = snapshot_kernel_timer__status(&timer->kernel);
	timer->hits = timer->trigger->pairing == SNAPSHOT_PAIR_WAITER ? new->ended : new->begun;
	timer->deadlines.durations.longest = new->longest_ns;
	if (new->refused > old.refused)
		refuse_keys(timer, new->refused - old.refused,
			    min_t(u64, timer->counted, new->refused_time - 1), new->refused_time);
	if (new->missed > old.missed && !*blind_since)
		*blind_since = timer->counted;
	timer->counted = now;
	return new->dropped - old.dropped;
}
