// SPDX-License-Identifier: GPL-2.0
/*
 * Writing the Trace Event format, an event to a line. There can be millions, and
 * printf() would take most of the time.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "snapshot/base/json.h"
#include "snapshot/analyze/trace-json.h"

/* Every other event starts with a comma. This one asks for @top's process to come first. */
void snapshot_trace_json__begin(const struct snapshot_track *top)
{
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n", top->fp);
	fprintf(top->fp, "{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,", top->pid, top->tid);
	fputs("\"name\":\"process_sort_index\",\"args\":{\"sort_index\":-1}}", top->fp);
}

void snapshot_trace_json__end(FILE *fp)
{
	fputs("\n]}\n", fp);
}

void snapshot_trace_json__number(FILE *fp, u64 value)
{
	char digits[20], *end = digits + sizeof(digits), *start = end;

	do {
		*--start = '0' + value % 10;
		value /= 10;
	} while (value);
	fwrite_unlocked(start, 1, end - start, fp);
}

void snapshot_trace_json__string(FILE *fp, const char *text)
{
	snapshot_json__quote(fp, text, strlen(text));
}

static void put_microseconds(FILE *fp, u64 ns)
{
	const char fraction[] = { '.', '0' + ns / 100 % 10, '0' + ns / 10 % 10, '0' + ns % 10 };

	snapshot_trace_json__number(fp, ns / NSEC_PER_USEC);
	fwrite_unlocked(fraction, 1, sizeof(fraction), fp);
}

void snapshot_track__event(const struct snapshot_track *track, char phase, const char *name,
			   u64 time)
{
	FILE *fp = track->fp;

	fputs_unlocked(",\n{\"ph\":\"", fp);
	putc_unlocked(phase, fp);
	fputs_unlocked("\",\"pid\":", fp);
	snapshot_trace_json__number(fp, track->pid);
	fputs_unlocked(",\"tid\":", fp);
	snapshot_trace_json__number(fp, track->tid);
	fputs_unlocked(",\"ts\":", fp);
	put_microseconds(fp, time);
	fputs_unlocked(",\"name\":", fp);
	snapshot_trace_json__string(fp, name);
}

/*
 * For a track where nothing nests. @tid, unless 0, is whose slice it is. It is not
 * one event with a duration: a viewer's sum can round up, into the next slice.
 */
void snapshot_track__slice(const struct snapshot_track *track, const char *name, u32 tid, u64 from,
			   u64 to)
{
	for (int end = 0; from < to && end <= 1; end++) {
		snapshot_track__event(track, end ? 'E' : 'B', name, end ? to : from);
		if (tid) {
			fputs_unlocked(",\"args\":{\"tid\":", track->fp);
			snapshot_trace_json__number(track->fp, tid);
			putc_unlocked('}', track->fp);
		}
		putc_unlocked('}', track->fp);
	}
}

void snapshot_track__arrow(const struct snapshot_track *from, const struct snapshot_track *to,
			   const char *name, u64 id, u64 time)
{
	for (int end = 0; end <= 1; end++) {
		snapshot_track__event(end ? to : from, end ? 'f' : 's', name, time);
		fputs_unlocked(",\"cat\":\"sched\",\"bp\":\"e\",\"id\":", from->fp);
		snapshot_trace_json__number(from->fp, id);
		putc_unlocked('}', from->fp);
	}
}

void snapshot_track__label(const struct snapshot_track *track, const char *what, const char *name)
{
	fprintf(track->fp, ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,", track->pid, track->tid);
	fprintf(track->fp, "\"name\":\"%s\",\"args\":{\"name\":", what);
	snapshot_trace_json__string(track->fp, name);
	fputs("}}", track->fp);
}

/*
 * Viewers sort by time. So whatever the records say, a track's must not go back,
 * and a begin and an end are kept a nanosecond apart: not all keep their order.
 */
static void edge(struct snapshot_track *track, char phase, const char *name, u64 time)
{
	track->time = max(track->time + (track->begun != (phase == 'B')), time);
	track->begun = phase == 'B';
	snapshot_track__event(track, phase, name, track->time);
	putc_unlocked('}', track->fp);
}

/* The name is copied: that of a BPF program, for one, goes when the program does. */
int snapshot_track__push(struct snapshot_track *track, const char *name, u64 time)
{
	if (track->depth == track->room) {
		char **open = reallocarray(track->open, 2 * track->room + 8, sizeof(*open));

		if (!open)
			return -ENOMEM;
		track->open = open;
		track->room = 2 * track->room + 8;
	}

	track->open[track->depth] = strdup(name);
	if (!track->open[track->depth])
		return -ENOMEM;

	track->depth++;
	edge(track, 'B', name, time);
	return 0;
}

void snapshot_track__pop_to(struct snapshot_track *track, unsigned int depth, u64 time)
{
	while (track->depth > depth) {
		char *name = track->open[--track->depth];

		edge(track, 'E', name, time);
		free(name);
	}
}

void snapshot_track__exit(struct snapshot_track *track, u64 time)
{
	snapshot_track__pop_to(track, 0, time);
	free(track->open);
}
