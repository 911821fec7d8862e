// SPDX-License-Identifier: GPL-2.0
/* Putting what a trigger saw into its snapshot. */
#include <linux/time64.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/time-utils.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/stamp.h"
#include "snapshot/probe/site.h"
#include "snapshot/record/describe.h"

/* A thread that is looked at later than this is not where it was. */
#define TIMELY_NS	(5 * NSEC_PER_MSEC)

/* The goroutine that a call in Go belongs to, or 0. */
static u64 goroutine_of(const struct snapshot_hit *hit, struct evlist *timed)
{
	struct perf_sample sample;
	struct snapshot_field field;
	struct evsel *evsel;
	u64 goroutine = 0;

	if (!hit->sample || !snapshot_trigger__in_go(hit->trigger))
		return 0;

	evsel = evlist__id2evsel(timed, hit->sample->sample.array[0]);
	field = (struct snapshot_field){
		.offset = snapshot_evsel_info(evsel)->fields.list->offset +
			  SNAPSHOT_SITE_GOROUTINE_OFFSET,
		.size = sizeof(goroutine),
	};
	perf_sample__init(&sample, /*all=*/false);
	if (!evsel__parse_sample(evsel, hit->sample, &sample))
		goroutine = snapshot_field__number(&field, &sample);
	perf_sample__exit(&sample);
	return goroutine;
}

void snapshot__ask_for_stack(struct snapshot *snapshot, const struct snapshot_hit *hit,
			     const struct snapshot_detector *detector,
			     const struct snapshot_unwinder *unwinder)
{
	const struct snapshot_timer *timer = snapshot_detector__timer(detector, hit->trigger);
	const struct snapshot_opening late = { hit->pid, hit->tid, .time = hit->began };
	struct snapshot_victim *victim = &snapshot->victim;
	struct snapshot_stamp stamp;
	u64 goroutine;

	if (!snapshot_trigger__timed(hit->trigger) &&
	    !snapshot_record__stamp(detector->events->lists[SNAPSHOT_RECORDED], hit->sample,
				    &stamp) && (stamp.tid == hit->tid || stamp.pid == hit->pid))
		return;

	*victim = (struct snapshot_victim){
		.fd = -1, .id = detector->events->victim_id,
		.pid = hit->pid, .tid = hit->tid, .time = hit->time,
	};
	if (timer)
		victim->taken_time = snapshot_kernel_timer__stack(&timer->kernel, &late, victim->id,
								  hit->time, &victim->taken);

	/* perf-stack reads more of a deep stack than the kernel, so ask it if there is time. */
	victim->asked = rdclock();
	goroutine = goroutine_of(hit, detector->events->lists[SNAPSHOT_TIMED]);
	if (goroutine || !victim->taken_time ||
	    snapshot_clock__now(detector->rings.clock) < victim->taken_time + TIMELY_NS)
		victim->fd = snapshot_unwinder__ask(unwinder, hit->pid, hit->tid,
						    /*is_victim=*/true, goroutine);
}

/* The copy has the id of its event's synthetic event. */
static int add_begin(struct snapshot *snapshot, union perf_event *event, struct evlist *timed)
{
	struct evsel *evsel = evlist__id2evsel(timed, event->sample.array[0]);
	const struct snapshot_trigger *trigger = snapshot_evsel_info(evsel)->trigger;
	char **texts = snapshot->info.texts, key[256];
	struct perf_sample sample;

	perf_sample__init(&sample, /*all=*/false);
	if (trigger->points[0].nr_keys && !evsel__parse_sample(evsel, event, &sample)) {
		snapshot_fields__scnprintf(&snapshot_evsel_info(evsel)->fields, &sample, key,
					   sizeof(key));
		texts[SNAPSHOT_TEXT_KEY] = strdup(key);
	}
	perf_sample__exit(&sample);

	texts[SNAPSHOT_TEXT_BEGIN_EVENT] = strdup(evsel__name(evsel));
	event->sample.array[0] = snapshot_evsel_info(evsel)->id_in_file;
	return strbuf_add(&snapshot->extra_records, event, event->header.size);
}

int snapshot__describe_hit(struct snapshot *snapshot, const struct snapshot_hit *hit,
			   const struct snapshot_detector *detector)
{
	const struct snapshot_trigger *trigger = hit->trigger;
	const struct snapshot_timer *timer = snapshot_detector__timer(detector, trigger);
	char **texts = snapshot->info.texts;

	snapshot->info.incident = (struct snapshot_incident){
		trigger->incident, trigger->threshold, hit->began, hit->lasted,
		.status = hit->status,
		.migrates = snapshot_trigger__has_key(trigger) || snapshot_trigger__in_go(trigger),
	};
	texts[SNAPSHOT_TEXT_COMM] = snapshot_task__comm(hit->tid);
	if (trigger->incident == SNAPSHOT_INCIDENT_THROTTLED)
		texts[SNAPSHOT_TEXT_BEGIN] = strdup(snapshot_throttle__cgroup(&timer->throttle,
									      hit->tid));
	else if (hit->line)
		texts[SNAPSHOT_TEXT_BEGIN] = strdup(hit->line);
	else if (trigger->incident <= SNAPSHOT_INCIDENT_HEARTBEAT)
		texts[SNAPSHOT_TEXT_BEGIN] = strdup(trigger->points[0].name);
	if (trigger->end)
		texts[SNAPSHOT_TEXT_END] = strdup(trigger->points[1].name);

	if (!hit->sample)
		return 0;

	return timer ? add_begin(snapshot, hit->sample, detector->events->lists[SNAPSHOT_TIMED]) :
		       strbuf_add(&snapshot->extra_records, hit->sample, hit->sample->header.size);
}

void snapshot__describe_end(struct snapshot *snapshot, const struct snapshot_detector *detector,
			    u64 now)
{
	const struct snapshot_timer *timer = snapshot_detector__timer(detector, snapshot->source);
	struct snapshot_incident *incident = &snapshot->info.incident;

	if (incident->kind == SNAPSHOT_INCIDENT_THROTTLED)
		incident->ended = snapshot->info.head.time;
	else if (timer)
		incident->ended = snapshot_timer__end_of(timer, incident->began,
							 &incident->ended_by);

	/* A thread that waited for a CPU is seen as soon as it has one. */
	if (incident->ended && incident->kind != SNAPSHOT_INCIDENT_RUNNABLE &&
	    incident->kind != SNAPSHOT_INCIDENT_THROTTLED) {
		snapshot->victim.moved_on = rdclock() - (now - incident->ended);
		if (snapshot->victim.taken_time >= incident->ended)
			strbuf_release(&snapshot->victim.taken);
	}
}
