// SPDX-License-Identifier: GPL-2.0
/* Reading the triggers' rings. */
#include <errno.h>
#include <unistd.h>
#include <internal/xyarray.h>
#include <linux/bits.h>
#include <linux/time64.h>
#include <sys/ioctl.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/debug.h"
#include "snapshot/base/confined.h"
#include "snapshot/base/memory.h"
#include "snapshot/base/settings.h"
#include "snapshot/events/open.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/file/kernel-log.h"
#include "snapshot/file/template.h"
#include "snapshot/trigger/detect.h"
#include "snapshot/trigger/waits.h"

/* Exited helpers are forgotten when a new one starts and there are this many. */
#define HELPERS_MAX	4096

/* Twice what the kernel holds, so that a storm cannot keep a reading going. */
#define REPORTS_MAX	512

/* The kernel's tables together get this part of the memory, and no more than that much. */
#define KERNEL_SHARE	4
#define KERNEL_MAX	((u64)64 << 20)

/* The kernel wakes nobody when it refuses a key, so its counts are polled this often. */
#define COUNT_NS	NSEC_PER_SEC

/* The samples of duration triggers have these after the id and the ip, and other records last. */
struct timed_fields {
	u32 pid, tid;
	u64 time;
	u32 cpu, reserved;
};

static bool is_recorder(const struct snapshot_detector *detector, u32 pid)
{
	return pid == (u32)detector->self || (pid && pid == (u32)detector->holder);
}

static bool is_owner(const struct snapshot_owner *owner, pid_t pid)
{
	return pid && owner &&
	       (pid == owner->pid || pid == owner->holder || pid == owner->unwinder);
}

static bool is_ours(const struct snapshot_detector *detector, u32 pid)
{
	return is_recorder(detector, pid) || (pid && pid == (u32)detector->unwinder) ||
	       is_owner(detector->owner, pid) ||
	       snapshot_id_map__find(&detector->helpers, pid);
}

/* A hit in one of our threads that a filter has let through was in an interrupt. */
static bool is_our_doing(const struct snapshot_detector *detector, const struct evsel *evsel,
			 u32 pid)
{
	return is_ours(detector, pid) &&
	       !(is_recorder(detector, pid) && snapshot_evsel_info(evsel)->excludes_us);
}

/* A probe that was made after a deploy is on whole CPUs, whatever the target. */
static bool counts(struct snapshot_detector *detector, const struct evsel *evsel,
		   const struct perf_sample *sample)
{
	if (snapshot_evsel_info(evsel)->anywhere)
		return true;

	/* A task that has been reaped has no tid, and no EXIT will follow. */
	if ((sample->tid == (u32)-1 && snapshot_evsel_info(evsel)->timed) ||
	    is_our_doing(detector, evsel, sample->pid))
		return false;

	/* The tasks outside our pid namespace are all called 0, so only a key tells them apart. */
	if (!sample->tid && !detector->host_pids && snapshot_evsel_info(evsel)->timed &&
	    snapshot_evsel_info(evsel)->trigger->pairing != SNAPSHOT_PAIR_KEY)
		return false;

	return !snapshot_evsel_info(evsel)->probe || evsel->cgrp ||
	       !snapshot_template__is_late(evsel, sample->id) ||
	       snapshot_members__has(&detector->members, sample->tid, /*afresh=*/false);
}

/* The workload was forked before any event was open, and so is no helper. */
static void follow_fork(struct snapshot_detector *detector, const struct perf_record_fork *fork)
{
	void *stale;

	snapshot_members__follow(&detector->members, fork);
	if (fork->pid != fork->tid)
		return;

	if ((fork->ppid == (u32)detector->self || is_owner(detector->owner, fork->ppid)) &&
	    hashmap__size(&detector->helpers) > HELPERS_MAX)
		snapshot_id_map__clear(&detector->helpers);
	if (is_ours(detector, fork->ppid))
		snapshot_id_map__findnew(&detector->helpers, fork->pid, 1);
	else if (hashmap__delete(&detector->helpers, fork->pid, NULL, &stale))
		free(stale);
}

static u64 event_time(void *arg, union perf_event *event)
{
	struct snapshot_detector *detector = arg;
	u64 time = 0;

	evlist__parse_sample_timestamp(detector->events->lists[SNAPSHOT_RECORDED], event, &time);
	return time;
}

/* Both of the trigger's events may report one victim. */
static bool find_victim(struct snapshot_detector *detector, const struct evsel *evsel, u32 victim,
			struct snapshot_hit *hit)
{
	u32 *last = &detector->victims[hit->trigger->index];

	if (victim == *last ||
	    (snapshot_evsel_info(evsel)->anywhere &&
	     !snapshot_members__has(&detector->members, victim, /*afresh=*/true)))
		return false;

	*last = victim;
	/* The sample is of the task that ran out of memory, which may not be the victim. */
	if (victim != hit->tid && victim != hit->pid)
		hit->pid = snapshot_task__process(victim);
	hit->tid = victim;
	return true;
}

/* A hung task is reported by another. */
static void read_line(const struct snapshot_detector *detector, const struct snapshot_field *field,
		      const struct perf_sample *sample, struct snapshot_hit *hit)
{
	size_t size;
	const char *line = (const char *)snapshot_field__bytes(field, sample, &size);
	u32 hung;

	hit->line = line && memchr(line, '\0', (char *)sample->raw_data + sample->raw_size - line) ?
		    line : "";
	hung = detector->host_pids ? snapshot_trouble__hung_task(hit->line, NULL) : 0;
	if (hung) {
		hit->pid = snapshot_task__process(hung);
		hit->tid = hung;
	}
}

static void trigger_sample(struct snapshot_detector *detector, struct evsel *evsel,
			   union perf_event *event, const struct perf_sample *sample)
{
	const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);
	struct snapshot_hit hit = {
		info->trigger, sample->pid, sample->tid, sample->time, .sample = event,
	};
	u64 value = info->fields.nr ? snapshot_field__number(info->fields.list, sample) : 0;

	if (hit.trigger->incident == SNAPSHOT_INCIDENT_KERNEL)
		read_line(detector, info->fields.list, sample, &hit);
	else if (hit.trigger->incident != SNAPSHOT_INCIDENT_OOM)
		hit.status = value & 0xff;
	else if (!find_victim(detector, evsel, value, &hit))
		return;
	detector->fn(detector->arg, &hit);
}

static void event_record(void *arg, union perf_event *event, u64 time __maybe_unused)
{
	struct snapshot_detector *detector = arg;
	struct evlist *recorded = detector->events->lists[SNAPSHOT_RECORDED];
	struct evsel *evsel = evlist__event2evsel(recorded, event);
	const struct snapshot_trigger *trigger;
	struct perf_sample sample;

	switch (event->header.type) {
	case PERF_RECORD_SAMPLE:
		trigger = evsel ? snapshot_evsel_info(evsel)->trigger : NULL;
		detector->sampled |= trigger ? BIT_ULL(trigger->index) : UINT64_MAX;
		perf_sample__init(&sample, /*all=*/false);
		if (evsel && !evsel__parse_sample(evsel, event, &sample) &&
		    counts(detector, evsel, &sample))
			trigger_sample(detector, evsel, event, &sample);
		perf_sample__exit(&sample);
		break;
	case PERF_RECORD_FORK:
		follow_fork(detector, &event->fork);
		break;
	case PERF_RECORD_EXIT:
		snapshot_members__follow(&detector->members, &event->fork);
		break;
	case PERF_RECORD_LOST:
		detector->uncounted += event->lost.lost;
		snapshot_members__invalidate(&detector->members);
		break;
	default:
		break;
	}
}

static const struct timed_fields *timed_fields(const union perf_event *event)
{
	if (event->header.type == PERF_RECORD_SAMPLE)
		return (const void *)&event->sample.array[2];

	return (void *)event + event->header.size - sizeof(u64) -
	       sizeof(struct timed_fields);
}

static u64 timed_time(void *arg __maybe_unused, union perf_event *event)
{
	return timed_fields(event)->time;
}

/* Whether an END has a BPF program, which can keep a hit from all events of its tracepoint. */
static bool may_drop_ends(const struct snapshot_detector *detector,
			  const struct snapshot_trigger *trigger)
{
	struct evsel *evsel;

	evlist__for_each_entry(detector->events->lists[SNAPSHOT_TIMED], evsel) {
		const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);
		struct perf_event_query_bpf query = { };

		/* A program on one of our probes is our own. */
		if (info->probe || info->traps)
			continue;

		if (info->trigger == trigger && (info->ends || trigger->heartbeat) &&
		    !ioctl(*(int *)xyarray__entry(evsel->core.fd, 0, 0), PERF_EVENT_IOC_QUERY_BPF,
			   &query) && query.prog_cnt)
			return true;
	}
	return false;
}

/* Hits are held back until it is known that their ENDs were not among lost records. */
static void collect_overdue(struct snapshot_detector *detector, u64 now)
{
	struct snapshot_overdue late;

	for (unsigned int i = 0; i < detector->nr_timers; i++) {
		const struct snapshot_trigger *trigger = detector->timers[i].trigger;

		while (snapshot_timer__expire(&detector->timers[i], now, &late)) {
			if (trigger->pairing == SNAPSHOT_PAIR_WAITER &&
			    is_ours(detector, late.begin.pid))
				continue;

			if (detector->nr_overdue == SNAPSHOT_OVERDUE_MAX) {
				detector->uncounted++;
				free(late.begin.sample);
				continue;
			}
			detector->overdue[detector->nr_overdue++] = (struct snapshot_hit){
				trigger, late.begin.pid, late.begin.tid, late.deadline,
				late.begin.sample, late.begin.time, .lasted = late.lasted,
			};
		}
	}
}

struct snapshot_timer *snapshot_detector__timer(const struct snapshot_detector *detector,
						const struct snapshot_trigger *trigger)
{
	for (unsigned int i = 0; i < detector->nr_timers; i++) {
		if (detector->timers[i].trigger == trigger)
			return &detector->timers[i];
	}
	return NULL;
}

static void timed_sample(struct snapshot_detector *detector, union perf_event *event)
{
	struct evsel *evsel = evlist__id2evsel(detector->events->lists[SNAPSHOT_TIMED],
					       event->sample.array[0]);
	struct perf_sample sample;

	perf_sample__init(&sample, /*all=*/false);
	if (evsel && !evsel__parse_sample(evsel, event, &sample) &&
	    counts(detector, evsel, &sample) &&
	    !snapshot_timer__sample(snapshot_detector__timer(detector,
							     snapshot_evsel_info(evsel)->trigger),
				    evsel, event, &sample))
		detector->blind_since = detector->blind_since ?: sample.time;
	perf_sample__exit(&sample);
}

static void forget_thread(struct snapshot_detector *detector, const struct perf_record_fork *task)
{
	for (unsigned int i = 0; i < detector->nr_timers; i++)
		snapshot_timer__forget_thread(&detector->timers[i], task->pid, task->tid,
					      task->header.type == PERF_RECORD_EXIT);
}

static bool is_exec(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_COMM &&
	       (event->header.misc & PERF_RECORD_MISC_COMM_EXEC);
}

static void note_running(struct snapshot_detector *detector, const union perf_event *event)
{
	const struct timed_fields *at = timed_fields(event);

	if (event->header.type != PERF_RECORD_SAMPLE && !is_exec(event))
		return;

	for (unsigned int i = 0; i < detector->nr_timers; i++) {
		struct snapshot_timer *timer = &detector->timers[i];

		if (timer->trigger->pairing == SNAPSHOT_PAIR_WAITER && at->time >= timer->since)
			snapshot_waits__is_on(timer, at->cpu, at->tid, is_exec(event));
	}
}

static void timed_record(void *arg, union perf_event *event, u64 time)
{
	struct snapshot_detector *detector = arg;

	note_running(detector, event);
	/* What was due before this record is late, even if this record is its END. */
	collect_overdue(detector, time);
	switch (event->header.type) {
	case PERF_RECORD_SAMPLE:
		timed_sample(detector, event);
		break;
	case PERF_RECORD_FORK:
		follow_fork(detector, &event->fork);
		forget_thread(detector, &event->fork);
		break;
	case PERF_RECORD_EXIT:
		snapshot_members__follow(&detector->members, &event->fork);
		forget_thread(detector, &event->fork);
		break;
	case PERF_RECORD_COMM:
		for (unsigned int i = 0; is_exec(event) && i < detector->nr_timers; i++)
			snapshot_timer__forget_process(&detector->timers[i], event->comm.pid);
		break;
	case PERF_RECORD_THROTTLE:
		/* The events of this CPU are dropped for a while, and nothing counts them. */
		detector->blind_since = detector->blind_since ?: time;
		break;
	default:
		break;
	}
}

/* Whether the thread of one of the kernel's reports is among those that are watched. */
static bool is_watched(struct snapshot_detector *detector, const struct snapshot_timer *timer,
		       const struct evsel *evsel, const struct perf_deadline_report *report)
{
	const struct perf_sample sample = {
		.pid = report->pid, .tid = report->tid, .id = report->id,
	};

	if (timer->trigger->pairing != SNAPSHOT_PAIR_WAITER)
		return counts(detector, evsel, &sample);

	return !is_ours(detector, report->pid) &&
	       snapshot_members__has(&detector->members, report->tid, /*afresh=*/true);
}

static void read_reports(struct snapshot_detector *detector, struct snapshot_timer *timer)
{
	const u64 threshold = timer->trigger->threshold;
	union snapshot_kernel_report report;
	const struct perf_deadline_report *late = &report.head;
	int left = REPORTS_MAX;

	while (left-- && snapshot_kernel_timer__read(&timer->kernel, &report)) {
		struct evsel *evsel = evlist__id2evsel(detector->events->lists[SNAPSHOT_TIMED],
						       late->id);
		struct snapshot_hit hit = {
			timer->trigger, late->pid, late->tid, late->began + threshold,
			.began = late->began, .lasted = threshold,
		};

		if (!snapshot_timer__report(timer, late) || !evsel ||
		    !is_watched(detector, timer, evsel, late))
			continue;

		hit.sample = snapshot_kernel_report__sample(&report, evsel);
		detector->fn(detector->arg, &hit);
		free(hit.sample);
	}
}

/* A full ring went on dropping ENDs until it was read, while the others took BEGINs. */
static void give_up(struct snapshot_detector *detector, u64 unseen_since)
{
	struct snapshot_forward_reader *reader = &detector->timed_reader;
	const u64 now = snapshot_clock__now(detector->timed_rings.clock);
	bool blind = unseen_since;

	snapshot_members__invalidate(&detector->members);
	for (unsigned int i = 0; i < detector->nr_timers; i++) {
		struct snapshot_timer *timer = &detector->timers[i];

		if (unseen_since)
			snapshot_timer__clear(timer, unseen_since, now);
		snapshot_timer__lose(timer, reader->lost_since, now);
		blind |= !timer->kernel.alone;
	}
	detector->blind = blind ? reader->lost_since : 0;
}

static void read_timed(struct snapshot_detector *detector, u64 now)
{
	struct snapshot_forward_reader *reader = &detector->timed_reader;
	u64 unseen_since;

	detector->nr_overdue = 0;
	if (snapshot_rings__read_forward(&detector->timed_rings, reader))
		return;

	unseen_since = detector->blind_since;
	if (unseen_since) {
		reader->lost_since = reader->lost ? min(reader->lost_since, unseen_since) :
						    unseen_since;
		reader->lost = true;
		detector->blind_since = 0;
	}
	for (unsigned int i = 0; i < detector->nr_timers; i++)
		snapshot_waits__look(&detector->timers[i], now);
	collect_overdue(detector, now);
	for (const struct snapshot_hit *hit = detector->overdue;
	     hit < detector->overdue + detector->nr_overdue; hit++) {
		if (may_drop_ends(detector, hit->trigger))
			detector->blind = detector->blind ?: hit->began;
		else if (!reader->lost || hit->time < reader->lost_since)
			detector->fn(detector->arg, hit);
		free(hit->sample);
	}
	if (reader->lost)
		give_up(detector, unseen_since);

	for (unsigned int i = 0; i < detector->nr_timers; i++) {
		read_reports(detector, &detector->timers[i]);
		detector->uncounted += snapshot_timer__count(&detector->timers[i], now,
							     &detector->blind);
	}
}

void snapshot_detector__read(struct snapshot_detector *detector, u64 now)
{
	detector->sampled = 0;
	detector->blind = 0;
	snapshot_rings__woken(&detector->rings);
	snapshot_rings__read_forward(&detector->rings, &detector->reader);
	if (detector->nr_timers) {
		snapshot_rings__woken(&detector->timed_rings);
		read_timed(detector, now);
	}
}

u64 snapshot_detector__next_look(const struct snapshot_detector *detector, u64 now)
{
	u64 next = UINT64_MAX;

	for (unsigned int i = 0; i < detector->nr_timers; i++) {
		const struct snapshot_timer *timer = &detector->timers[i];
		const u64 pause = timer->kernel.alone ? COUNT_NS : timer->deadlines.threshold;

		next = min(next, now + pause);
		next = min(next, snapshot_timer__next(timer));
	}
	return next;
}

int snapshot_detector__init(struct snapshot_detector *detector, const struct snapshot_clock *clock,
			    const struct snapshot_events *events, const struct list_head *triggers)
{
	const struct snapshot_trigger *trigger;
	unsigned int nr = 0;

	*detector = (struct snapshot_detector){
		.events = events,
		.reader = { .time = event_time, .record = event_record, .arg = detector },
		.timed_reader = { .time = timed_time, .record = timed_record, .arg = detector },
		.host_pids = snapshot_sees_host_pids(),
		.self = getpid(),
	};
	detector->timed_reader.previous = snapshot_clock__now(clock);
	snapshot_id_map__init(&detector->helpers);

	list_for_each_entry(trigger, triggers, node)
		nr++;
	detector->timers = calloc(nr + 1, sizeof(*detector->timers));
	if (!detector->timers)
		return -ENOMEM;

	list_for_each_entry(trigger, triggers, node) {
		if (snapshot_trigger__timed(trigger) &&
		    snapshot_timer__init(&detector->timers[detector->nr_timers++], trigger,
					 &detector->members))
			return -ENOMEM;
	}
	return snapshot_rings__init(&detector->rings, clock, /*backward=*/false) ?:
	       snapshot_rings__init(&detector->timed_rings, clock, /*backward=*/false);
}

u64 snapshot_detector__use_kernel(struct snapshot_detector *detector, int set, u64 memory)
{
	const u64 room = min(memory ?: UINT64_MAX, snapshot_memory().available) / KERNEL_SHARE;
	u64 bytes = 0;

	for (unsigned int i = 0; i < detector->nr_timers; i++)
		bytes += snapshot_kernel_timer__open(&detector->timers[i].kernel, detector->events,
						     set, min(room, KERNEL_MAX) - bytes);
	return bytes;
}

int snapshot_detector__start(struct snapshot_detector *detector)
{
	for (unsigned int i = 0; i < detector->nr_timers; i++) {
		snapshot_kernel_timer__start(&detector->timers[i].kernel, detector->events);
		detector->timers[i].counted = snapshot_clock__now(detector->rings.clock);
	}
	return snapshot_members__init(&detector->members, detector->events);
}

void snapshot_detector__renew_cgroup(struct snapshot_detector *detector)
{
	for (unsigned int i = 0; i < detector->nr_timers; i++)
		snapshot_kernel_timer__renew_cgroup(&detector->timers[i].kernel, detector->events);
}

int snapshot_detector__bind(const struct snapshot_detector *detector, const struct evsel *evsel,
			    int fd)
{
	const struct snapshot_timer *timer;

	timer = snapshot_detector__timer(detector, snapshot_evsel_info(evsel)->trigger);
	return timer ? snapshot_kernel_timer__bind(&timer->kernel, evsel, fd) : 0;
}

void snapshot_detector__exit(struct snapshot_detector *detector)
{
	for (unsigned int i = 0; i < detector->nr_timers; i++)
		snapshot_timer__exit(&detector->timers[i]);
	free(detector->timers);
	snapshot_members__exit(&detector->members);
	snapshot_id_map__clear(&detector->helpers);
	snapshot_rings__exit(&detector->rings);
	snapshot_rings__exit(&detector->timed_rings);
}
