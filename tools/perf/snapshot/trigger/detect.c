// SPDX-License-Identifier: GPL-2.0
/* Reading the triggers' rings. */
#include <errno.h>
#include <unistd.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/events/purpose.h"
#include "snapshot/events/stamp.h"
#include "snapshot/trigger/detect.h"
#include "snapshot/trigger/trigger.h"

/* Exited helpers are forgotten when a new one starts and there are this many. */
#define HELPERS_MAX	4096

static bool is_ours(const struct snapshot_hits *hits, u32 pid)
{
	return pid == (u32)hits->self || snapshot_table__find(&hits->helpers, pid);
}

/* A hit in one of our threads that a filter has let through was in an interrupt. */
static bool is_our_doing(const struct snapshot_hits *hits, const struct evsel *evsel, u32 pid)
{
	return is_ours(hits, pid) && !(pid == (u32)hits->self && snapshot_use(evsel)->excludes_us);
}

/* The workload was forked before any event was open, and so is no helper. */
static void follow_fork(struct snapshot_hits *hits, const struct perf_record_fork *fork)
{
	void *stale;

	if (fork->pid != fork->tid)
		return;

	if (fork->ppid == (u32)hits->self && hashmap__size(&hits->helpers) > HELPERS_MAX)
		snapshot_table__clear(&hits->helpers);
	if (is_ours(hits, fork->ppid))
		snapshot_table__findnew(&hits->helpers, fork->pid, 1);
	else if (hashmap__delete(&hits->helpers, fork->pid, NULL, &stale))
		free(stale);
}

static u64 event_time(void *arg, union perf_event *event)
{
	struct snapshot_hits *hits = arg;
	u64 time = 0;

	evlist__parse_sample_timestamp(hits->events->lists[SNAPSHOT_RECORDED], event, &time);
	return time;
}

static void event_record(void *arg, union perf_event *event, u64 time)
{
	struct snapshot_hits *hits = arg;
	struct evlist *evlist = hits->events->lists[SNAPSHOT_RECORDED];
	struct evsel *evsel = evlist__event2evsel(evlist, event);
	struct snapshot_stamp stamp;

	hits->sampled |= event->header.type == PERF_RECORD_SAMPLE;
	if (event->header.type == PERF_RECORD_FORK)
		follow_fork(hits, &event->fork);
	if (event->header.type == PERF_RECORD_LOST)
		hits->uncounted += event->lost.lost;
	if (event->header.type == PERF_RECORD_SAMPLE && evsel &&
	    !snapshot_record__stamp(evlist, event, &stamp) &&
	    !is_our_doing(hits, evsel, stamp.pid)) {
		const struct snapshot_hit hit = {
			snapshot_use(evsel)->trigger, stamp.pid, stamp.tid, time, event,
		};

		hits->fn(hits->arg, &hit);
	}
}

static const struct snapshot_timed_fields *timed_fields(const union perf_event *event)
{
	if (event->header.type == PERF_RECORD_SAMPLE)
		return (const void *)&event->sample.array[1];

	return (void *)event + event->header.size - sizeof(u64) -
	       sizeof(struct snapshot_timed_fields);
}

static u64 timed_time(void *arg __maybe_unused, union perf_event *event)
{
	return timed_fields(event)->time;
}

/* They count only once it is known that their ENDs were not among records that were lost. */
static void collect_overdue(struct snapshot_hits *hits, u64 now)
{
	struct snapshot_overdue late;

	for (unsigned int i = 0; i < hits->nr_timers; i++) {
		while (snapshot_timer__expire(&hits->timers[i], now, &late)) {
			if (hits->nr_overdue == SNAPSHOT_OVERDUE_MAX) {
				hits->uncounted++;
				continue;
			}
			hits->overdue[hits->nr_overdue++] = (struct snapshot_hit){
				hits->timers[i].trigger, late.pid, late.tid, late.deadline, NULL,
			};
		}
	}
}

static void timed_sample(struct snapshot_hits *hits, union perf_event *event)
{
	struct evsel *evsel = evlist__id2evsel(hits->events->lists[SNAPSHOT_TIMED],
					       event->sample.array[0]);
	const struct snapshot_timed_fields *fields = timed_fields(event);

	/* A task that has been reaped has no tid, and no EXIT will follow. */
	if (!evsel || fields->tid == (u32)-1 || is_our_doing(hits, evsel, fields->pid))
		return;

	for (unsigned int i = 0; i < hits->nr_timers; i++) {
		if (hits->timers[i].trigger == snapshot_use(evsel)->trigger &&
		    !snapshot_timer__sample(&hits->timers[i], evsel, event, fields))
			hits->blind_since = hits->blind_since ?: fields->time;
	}
}

static void forget_thread(struct snapshot_hits *hits, const struct perf_record_fork *task)
{
	for (unsigned int i = 0; i < hits->nr_timers; i++)
		snapshot_timer__forget_thread(&hits->timers[i], task->pid, task->tid,
					      task->header.type == PERF_RECORD_EXIT);
}

static void timed_record(void *arg, union perf_event *event, u64 time)
{
	struct snapshot_hits *hits = arg;

	collect_overdue(hits, time);
	switch (event->header.type) {
	case PERF_RECORD_SAMPLE:
		timed_sample(hits, event);
		break;
	case PERF_RECORD_FORK:
		follow_fork(hits, &event->fork);
		forget_thread(hits, &event->fork);
		break;
	case PERF_RECORD_EXIT:
		forget_thread(hits, &event->fork);
		break;
	case PERF_RECORD_COMM:
		for (unsigned int i = 0; i < hits->nr_timers; i++) {
			if (event->header.misc & PERF_RECORD_MISC_COMM_EXEC)
				snapshot_timer__forget_process(&hits->timers[i], event->comm.pid);
		}
		break;
	case PERF_RECORD_THROTTLE:
		/* The events of this CPU are dropped for a while, and nothing counts them. */
		hits->blind_since = hits->blind_since ?: time;
		break;
	default:
		break;
	}
}

static void read_timed(struct snapshot_hits *hits, u64 now)
{
	struct snapshot_drain *drain = &hits->timed_drain;

	hits->nr_overdue = 0;
	if (snapshot_rings__drain(&hits->timed_rings, drain))
		return;

	if (hits->blind_since) {
		drain->lost_since = drain->lost ? min(drain->lost_since, hits->blind_since) :
						  hits->blind_since;
		drain->lost = true;
		hits->blind_since = 0;
	}
	collect_overdue(hits, now);
	for (unsigned int i = 0; i < hits->nr_overdue; i++) {
		if (!drain->lost || hits->overdue[i].time < drain->lost_since)
			hits->fn(hits->arg, &hits->overdue[i]);
	}
	for (unsigned int i = 0; drain->lost && i < hits->nr_timers; i++)
		snapshot_timer__clear(&hits->timers[i]);
}

/*
 * Pass on every hit up to @now, which must have been read before the call. If
 * timed_drain.lost is set afterwards, the calls that were open are forgotten.
 */
void snapshot_hits__read(struct snapshot_hits *hits, u64 now)
{
	hits->sampled = false;
	snapshot_rings__woken(&hits->rings);
	snapshot_rings__drain(&hits->rings, &hits->drain);
	if (hits->nr_timers) {
		snapshot_rings__woken(&hits->timed_rings);
		read_timed(hits, now);
	}
}

/* A BEGIN wakes nobody, so it must be looked for before it can be due. */
u64 snapshot_hits__next_look(const struct snapshot_hits *hits, u64 now)
{
	u64 next = UINT64_MAX;

	for (unsigned int i = 0; i < hits->nr_timers; i++) {
		next = min(next, now + hits->timers[i].trigger->threshold);
		next = min(next, snapshot_timer__next(&hits->timers[i]));
	}
	return next;
}

/* It has no rings yet, and fn and arg are the caller's to set. */
int snapshot_hits__init(struct snapshot_hits *hits, const struct snapshot_clock *clock,
			const struct snapshot_events *events, const struct list_head *triggers)
{
	const struct snapshot_trigger *trigger;
	unsigned int nr = 0;

	*hits = (struct snapshot_hits){
		.events = events,
		.drain = { .time = event_time, .record = event_record, .arg = hits },
		.timed_drain = { .time = timed_time, .record = timed_record, .arg = hits },
		.self = getpid(),
	};
	hits->timed_drain.previous = snapshot_clock__now(clock);
	snapshot_table__init(&hits->helpers);

	list_for_each_entry(trigger, triggers, node)
		nr++;
	hits->timers = calloc(nr + 1, sizeof(*hits->timers));
	if (!hits->timers)
		return -ENOMEM;

	list_for_each_entry(trigger, triggers, node) {
		if (snapshot_trigger__timed(trigger))
			snapshot_timer__init(&hits->timers[hits->nr_timers++], trigger);
	}
	return snapshot_rings__init(&hits->rings, clock, /*backward=*/false) ?:
	       snapshot_rings__init(&hits->timed_rings, clock, /*backward=*/false);
}

void snapshot_hits__exit(struct snapshot_hits *hits)
{
	for (unsigned int i = 0; i < hits->nr_timers; i++)
		snapshot_timer__clear(&hits->timers[i]);
	free(hits->timers);
	snapshot_table__clear(&hits->helpers);
	snapshot_rings__exit(&hits->rings);
	snapshot_rings__exit(&hits->timed_rings);
}
