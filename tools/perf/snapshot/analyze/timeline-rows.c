// SPDX-License-Identifier: GPL-2.0
/*
 * The rows of a timeline. A snapshot starts in the middle of things, and may see
 * only some tasks. So a thread is drawn as running from the first sign that it
 * runs to its switch or, if that is not in the file, to the last sign.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/thread.h"
#include "snapshot/base/id-map.h"
#include "snapshot/analyze/timeline-rows.h"

/* Rows that are not threads take numbers above any pid. */
#define ID_TOP		0x400000
#define ID_CPUS		(ID_TOP + 1)
#define ID_CALLS	(2 * ID_TOP)

/* Calls that never return, as with longjmp(), must not pile up. */
#define CALL_DEPTH_MAX	512

static const char running[] = "running";

void snapshot_timeline_rows__init(struct snapshot_timeline_rows *rows, FILE *fp)
{
	*rows = (struct snapshot_timeline_rows){
		.top = { .fp = fp, .pid = ID_TOP, .tid = ID_TOP },
	};
	snapshot_id_map__init(&rows->threads);
	snapshot_id_map__init(&rows->cpus);
	snapshot_trace_json__begin(&rows->top);
	snapshot_track__label(&rows->top, "process_name", "machine");
	snapshot_track__label(&rows->top, "thread_name", "snapshot");
}

static void push(struct snapshot_timeline_rows *rows, struct snapshot_track *track,
		 const char *name, u64 time)
{
	rows->err = rows->err ?: snapshot_track__push(track, name, time);
}

/* A sample stands for one period, unless something ends that sooner. */
static void close_stack(struct snapshot_thread_row *row, u64 time)
{
	snapshot_track__pop_to(&row->track, !!row->state, min(time, row->sampled + row->period));
}

static void set_state(struct snapshot_timeline_rows *rows, struct snapshot_thread_row *row,
		      const char *state, u64 time)
{
	close_stack(row, time);
	snapshot_track__pop_to(&row->track, 0, time);
	row->state = state;
	if (state)
		push(rows, &row->track, state, time);
}

void snapshot_timeline_rows__stop(struct snapshot_timeline_rows *rows,
				  struct snapshot_thread_row *row, const char *state, u64 time)
{
	struct snapshot_cpu_row *cpu = row->cpu;

	if (cpu) {
		snapshot_track__slice(&cpu->track, row->comm, row->track.tid, cpu->since, time);
		cpu->thread = NULL;
	}
	row->cpu = NULL;
	set_state(rows, row, state, time);
}

void snapshot_timeline_rows__run(struct snapshot_timeline_rows *rows,
				 struct snapshot_thread_row *row,
				 struct snapshot_cpu_row *cpu, u64 time)
{
	if (cpu && cpu->thread && cpu->thread != row)
		snapshot_timeline_rows__stop(rows, cpu->thread, NULL, cpu->thread->seen);
	if (!row)
		return;

	if (cpu && row->cpu && row->cpu != cpu)
		snapshot_timeline_rows__stop(rows, row, NULL, row->seen);
	if (row->state != running)
		set_state(rows, row, running, time);
	if (cpu && !row->cpu) {
		cpu->thread = row;
		cpu->since = time;
		row->cpu = cpu;
	}
	row->seen = time;
}

void snapshot_timeline_rows__wake(struct snapshot_timeline_rows *rows,
				  struct snapshot_thread_row *row, u64 time)
{
	if (row->state != running && (!row->state || strcmp(row->state, "runnable")))
		set_state(rows, row, "runnable", time);
}

void snapshot_timeline_rows__stack(struct snapshot_timeline_rows *rows,
				   struct snapshot_thread_row *row,
				   const char *const *names, unsigned int nr, u64 time, u64 period)
{
	struct snapshot_track *track = &row->track;
	unsigned int depth = !!row->state;

	if (time > row->sampled + 2 * row->period)
		close_stack(row, time);

	for (; nr && depth < track->depth && !strcmp(track->open[depth], names[nr - 1]); nr--)
		depth++;
	snapshot_track__pop_to(track, depth, time);
	while (nr)
		push(rows, track, names[--nr], time);
	row->sampled = time;
	row->period = period;
}

/* Make @name the innermost call: by returning to it or, failing that, at @depth. */
static void be_in(struct snapshot_timeline_rows *rows, struct snapshot_track *calls,
		  const char *name, unsigned int depth, u64 time)
{
	unsigned int found = calls->depth;

	while (found && strcmp(calls->open[found - 1], name))
		found--;
	snapshot_track__pop_to(calls, found ?: depth, time);
	if (!found)
		push(rows, calls, name, time);
}

/*
 * A call or a return. Trace has far fewer time stamps than branches, and a viewer
 * would not show what has no length, so each step takes a nanosecond at least.
 */
void snapshot_timeline_rows__branch(struct snapshot_timeline_rows *rows,
				    struct snapshot_thread_row *row,
				    const char *from, const char *to, bool call, u64 time)
{
	struct snapshot_track *calls = &row->calls;

	if (calls->depth >= CALL_DEPTH_MAX)
		snapshot_track__pop_to(calls, 0, time);

	/* The trace may have begun in @from, or got there by a jump. */
	be_in(rows, calls, from, calls->depth, max(time, calls->time + 1));
	time = max(time, calls->time + 1);
	if (call) {
		push(rows, calls, to, time);
	} else if (calls->depth) {
		snapshot_track__pop_to(calls, calls->depth - 1, time);
		be_in(rows, calls, to, 0, time);
	}
}

/* A thread's name is its last, so it is written at the end. */
static void retire(struct snapshot_timeline_rows *rows, struct snapshot_thread_row *row, u64 end)
{
	char name[64];

	snapshot_timeline_rows__stop(rows, row, NULL, row->state == running ? row->seen : end);
	snapshot_track__label(&row->track, "thread_name", row->comm);
	if (row->track.pid == row->track.tid)
		snapshot_track__label(&row->track, "process_name", row->comm);
	if (row->calls.room) {
		scnprintf(name, sizeof(name), "%s %u: calls%s", row->comm, row->track.tid,
			  row->timeless ? ", in order but not to scale" : "");
		snapshot_track__label(&row->calls, "thread_name", name);
	}
	snapshot_track__exit(&row->track, end);
	snapshot_track__exit(&row->calls, row->calls.time + 1);
	free(row);
}

static void *add_row(struct snapshot_timeline_rows *rows, struct hashmap *table, long key,
		     size_t size)
{
	void *row = zalloc(size);

	if (row && !hashmap__add(table, key, row))
		return row;

	free(row);
	rows->err = -ENOMEM;
	return NULL;
}

static void set_name(struct snapshot_thread_row *row, const char *name)
{
	if (strcmp(row->comm, name))
		scnprintf(row->comm, sizeof(row->comm), "%s", name);
}

struct snapshot_thread_row *snapshot_timeline_rows__thread(struct snapshot_timeline_rows *rows,
							   struct thread *thread)
{
	struct snapshot_thread_row *row = NULL;
	u32 pid, tid;

	if (!thread || thread__tid(thread) <= 0)
		return NULL;

	tid = thread__tid(thread);
	pid = thread__pid(thread) > 0 ? (u32)thread__pid(thread) : tid;
	/* A tid that turns up in another process has been reused, and gets a new row. */
	if (hashmap__find(&rows->threads, tid, &row) && row->track.pid != pid) {
		hashmap__delete(&rows->threads, tid, NULL, NULL);
		retire(rows, row, max(row->track.time, row->sampled + row->period));
		row = NULL;
	}
	if (!row) {
		row = add_row(rows, &rows->threads, tid, sizeof(*row));
		if (!row)
			return NULL;

		row->track = (struct snapshot_track){ .fp = rows->top.fp, .pid = pid, .tid = tid };
		row->calls = row->track;
		row->calls.tid += ID_CALLS;
	}
	if (thread__comm_set(thread) || !*row->comm)
		set_name(row, thread__comm_str(thread) ?: "");
	return row;
}

struct snapshot_cpu_row *snapshot_timeline_rows__cpu(struct snapshot_timeline_rows *rows, int cpu)
{
	struct snapshot_cpu_row *row = NULL;
	char name[32];

	if (cpu < 0 || hashmap__find(&rows->cpus, cpu, &row))
		return row;

	row = add_row(rows, &rows->cpus, cpu, sizeof(*row));
	if (row) {
		row->track = rows->top;
		row->track.tid = ID_CPUS + cpu;
		scnprintf(name, sizeof(name), "CPU %d", cpu);
		snapshot_track__label(&row->track, "thread_name", name);
	}
	return row;
}

void snapshot_timeline_rows__exit(struct snapshot_timeline_rows *rows, u64 end)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&rows->threads), entry, bucket)
		retire(rows, entry->pvalue, end);
	hashmap__for_each_entry((&rows->cpus), entry, bucket)
		free(entry->pvalue);
	hashmap__clear(&rows->threads);
	hashmap__clear(&rows->cpus);
	snapshot_trace_json__end(rows->top.fp);
}
