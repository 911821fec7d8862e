// SPDX-License-Identifier: GPL-2.0
/* From a watcher's reports to a snapshot, in the same two steps as in trigger-thread.c. */
#include <string.h>
#include <unistd.h>

#include "util/time-utils.h"
#include "snapshot/events/synthetic-evsel.h"
#include "snapshot/record/recorder.h"
#include "snapshot/record/watcher.h"

static void convert_times(struct snapshot_report *report, const struct snapshot_clock *clock)
{
	u64 *const times[] = {
		&report->head.time, &report->incident.began, &report->incident.ended,
		&report->until,
	};
	struct snapshot_clock monotonic;
	u64 offset;

	if (clock->use_clockid && clock->id == CLOCK_MONOTONIC)
		return;

	snapshot_clock__init(&monotonic, /*use_clockid=*/true, CLOCK_MONOTONIC);
	offset = snapshot_clock__now(clock) - snapshot_clock__now(&monotonic);
	for (unsigned int i = 0; i < ARRAY_SIZE(times); i++)
		*times[i] += *times[i] && *times[i] != UINT64_MAX ? offset : 0;
}

static void take_lead_up(struct snapshot_added *trigger, struct snapshot_recorder *rec,
			 const struct snapshot_report *report)
{
	struct snapshot *snapshot = NULL;

	/* Each holds a copy of the rings until it is written, and the disk may hang. */
	trigger->suppressed += report->head.suppressed;
	if (snapshot_writer__backlog(&rec->writer, trigger) < 2)
		snapshot = snapshot__new(SNAPSHOT_CAUSE_TRIGGER, trigger->spec.text,
					 report->head.time);
	if (!snapshot) {
		trigger->suppressed++;
		return;
	}

	snapshot->source = trigger;
	snapshot->until = report->until;
	snapshot->info.incident = report->incident;
	snapshot->info.head.pid = report->head.pid;
	snapshot->info.head.tid = report->head.tid;
	snapshot->info.head.suppressed = trigger->suppressed;
	for (int i = 0; i < SNAPSHOT_NR_TEXTS; i++)
		snapshot->info.texts[i] = *report->texts[i] ? strdup(report->texts[i]) : NULL;
	snapshot->err = snapshot_capture__take(&rec->capture, snapshot, SNAPSHOT_TAKE_LEAD_UP);
	snapshot_stalls__fired(rec->stalls, snapshot);

	trigger->current = snapshot;
	trigger->fired++;
	trigger->suppressed = 0;
	rec->added.last_fired = report->head.time;
}

static int take_victim(struct snapshot_victim *victim, const struct snapshot_recorder *rec,
		       struct snapshot_report *report, size_t size, int fd)
{
	struct snapshot_victim_sample *sample = (void *)report->sample;

	if (!rec->events.victim_id)
		return 0;

	*victim = report->victim;
	victim->fd = fd;
	victim->id = rec->events.victim_id;
	victim->taken = (struct strbuf){ };
	if (size == offsetof(struct snapshot_report, sample))
		return 0;

	sample->id = victim->id;
	sample->start.time = victim->time;
	if (!rec->victim_copies)
		sample->header.size = sizeof(*sample) + sample->nr * sizeof(u64);
	return strbuf_add(&victim->taken, sample, sample->header.size);
}

void snapshot_added__submit(struct snapshot_added *trigger, struct snapshot_recorder *rec)
{
	struct snapshot *snapshot = trigger->current;

	if (!snapshot)
		return;

	snapshot->err = snapshot->err ?: snapshot_stalls__at_capture(rec->stalls, snapshot);
	if (!snapshot->err && snapshot->copied < snapshot->until)
		snapshot->err = snapshot_capture__take(&rec->capture, snapshot,
						       SNAPSHOT_TAKE_AFTERMATH);
	trigger->current = NULL;
	snapshot_writer__submit(&rec->writer, snapshot);
}

void snapshot_added__capture(struct snapshot_added *trigger, struct snapshot_recorder *rec,
			     struct snapshot_report *report, size_t size, int fd)
{
	struct snapshot *snapshot = trigger->current;

	convert_times(report, &rec->clock);
	if (snapshot && report->type == SNAPSHOT_REPORT_FINISHED &&
	    (u32)report->head.tid == (u32)snapshot->info.head.tid) {
		/* Readers know the victim's sample by its having the trigger's time. */
		report->victim.time = snapshot->info.head.time;
		snapshot->info.incident = report->incident;
		snapshot->until = report->until;
		snapshot->err = snapshot->err ?:
				take_victim(&snapshot->victim, rec, report, size, fd);
		fd = snapshot->victim.fd == fd ? -1 : fd;
	}
	if (fd >= 0)
		close(fd);

	snapshot_added__submit(trigger, rec);
	if (report->type == SNAPSHOT_REPORT_FIRED)
		take_lead_up(trigger, rec, report);
}
