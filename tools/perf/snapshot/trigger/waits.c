// SPDX-License-Identifier: GPL-2.0
/*
 * From the scheduler's samples to deadlines. kind-wait.c chooses the events and the fields.
 *
 * A thread can be woken before it has gone to sleep, and then just goes on. To tell that from a
 * wait takes knowing who is on its CPU. At the start and after a loss that is not known, so such a
 * wake-up is put aside until the CPU's next record, or until the thread has been looked at.
 */
#include <unistd.h>

#include "perf-sys.h"
#include "util/sample.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/trigger/trigger.h"
#include "snapshot/trigger/waits.h"

#define NOT_KNOWN	((u32)-1)

/* More wake-ups than this for one silent CPU do not occur, but the search must be bounded. */
#define UNSURE_MAX	4096

struct wakeup {
	u32 tid, cpu;
	u64 time;
	u64 due;	/* for a look at the thread */
	bool seen_off;	/* a look has not found it on a CPU */
};

void snapshot_waits__clear(struct snapshot_timer *timer)
{
	memset(timer->running, 0xff, timer->nr_cpus * sizeof(*timer->running));
	strbuf_release(&timer->unsure);
}

static struct wakeup *unsure(const struct snapshot_timer *timer, size_t i)
{
	return i < timer->unsure.len / sizeof(struct wakeup) ?
	       (struct wakeup *)timer->unsure.buf + i : NULL;
}

/* The last takes its place. */
static void settle(struct snapshot_timer *timer, struct wakeup *wakeup, bool waits)
{
	const struct snapshot_opening wait = { .tid = wakeup->tid, .time = wakeup->time };

	if (waits)
		snapshot_deadlines__begin(&timer->deadlines, wait.tid, &wait, 0);
	timer->unsure.len -= sizeof(*wakeup);
	*wakeup = *(struct wakeup *)(timer->unsure.buf + timer->unsure.len);
}

void snapshot_waits__forget(struct snapshot_timer *timer, u32 tid)
{
	struct wakeup *wakeup;

	snapshot_deadlines__forget(&timer->deadlines, tid);
	for (size_t i = 0; (wakeup = unsure(timer, i));) {
		if (wakeup->tid == tid)
			settle(timer, wakeup, /*waits=*/false);
		else
			i++;
	}
}

void snapshot_waits__is_on(struct snapshot_timer *timer, u32 cpu, u32 tid, bool renamed)
{
	struct wakeup *wakeup;

	if (cpu >= timer->nr_cpus || (timer->running[cpu] != NOT_KNOWN && !renamed))
		return;

	timer->running[cpu] = tid;
	snapshot_waits__forget(timer, tid);
	for (size_t i = 0; (wakeup = unsure(timer, i));) {
		if (wakeup->cpu == cpu)
			settle(timer, wakeup, /*waits=*/true);
		else
			i++;
	}
}

/* A clock that is put on a thread starts at once only if that has a CPU. */
static bool is_off_cpu(u32 tid)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(attr),
		.config = PERF_COUNT_SW_TASK_CLOCK,
	};
	const int fd = sys_perf_event_open(&attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	u64 ran = 0;
	const bool off = fd >= 0 && read(fd, &ran, sizeof(ran)) > 0 && !ran;

	if (fd >= 0)
		close(fd);
	return off;
}

void snapshot_waits__look(struct snapshot_timer *timer, u64 now)
{
	struct wakeup *wakeup;

	for (size_t i = 0; (wakeup = unsure(timer, i));) {
		if (now < wakeup->due) {
			i++;
		} else if (wakeup->seen_off || !is_off_cpu(wakeup->tid)) {
			settle(timer, wakeup, wakeup->seen_off);
		} else {
			/* It may have left its CPU just now, so the rings are read once more. */
			wakeup->seen_off = true;
			wakeup->due = now + 1;
		}
	}
}

u64 snapshot_waits__next(const struct snapshot_timer *timer)
{
	const struct wakeup *wakeup;
	u64 next = UINT64_MAX;

	for (size_t i = 0; (wakeup = unsure(timer, i)); i++)
		next = min(next, wakeup->due);
	return next;
}

static void put_aside(struct snapshot_timer *timer, const struct snapshot_opening *wait, u32 cpu)
{
	const struct wakeup wakeup = {
		wait->tid, cpu, wait->time, .due = wait->time + timer->deadlines.threshold / 2,
	};

	if (!unsure(timer, UNSURE_MAX))
		strbuf_add(&timer->unsure, &wakeup, sizeof(wakeup));
}

static void end_wait(struct snapshot_timer *timer, u32 tid, u64 time)
{
	struct snapshot_deadlines *deadlines = &timer->deadlines;

	if (!snapshot_deadlines__is_open(deadlines, tid))
		return snapshot_waits__forget(timer, tid);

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

	if (woken && (wait.tid == sample->tid || (running && *running == wait.tid)))
		return;

	/* One that has left its CPU was not waiting, whatever went unseen. */
	if (!woken)
		snapshot_waits__forget(timer, wait.tid);
	if (!wait.tid || !snapshot_members__on(timer->members, cpu))
		return;

	if (woken && running && *running == NOT_KNOWN)
		put_aside(timer, &wait, cpu);
	else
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
