// SPDX-License-Identifier: GPL-2.0
/*
 * Between any two changes to the tasks, each window's samples of that time are unwound.
 *
 * The rings do not wait for a slow disk. So a sample whose unwind tables are late keeps its copy of
 * the stack, and the writer walks that.
 */
#include <errno.h>
#include <linux/time64.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/util.h"
#include "snapshot/base/array.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/history/sideband.h"
#include "snapshot/stack/sample.h"
#include "snapshot/capture/spill-stacks.h"

/* How long a pass waits for all of its tables. */
#define PATIENCE_NS	(50 * NSEC_PER_MSEC)

/* Lest they fill the spill, the copies kept in this time take no more bytes than the tables may. */
#define COPIES_PERIOD_NS	(60ULL * NSEC_PER_SEC)

/* A window that is being rewritten in place. */
struct cursor {
	struct snapshot_window *window;
	char *in, *out;
	u64 time;	/* of the record at @in, or UINT64_MAX at the end */
};

void snapshot_spill_stacks__init(struct snapshot_spill_stacks *stacks, struct evlist *evlist,
				 struct snapshot_sideband *sideband, u64 table_bytes)
{
	struct evsel *evsel;

	*stacks = (struct snapshot_spill_stacks){
		.evlist = evlist, .sideband = sideband, .max_stack = sysctl__max_stack(),
	};
	evlist__for_each_entry(evlist, evsel) {
		const struct snapshot_evsel_info *info = snapshot_evsel_info(evsel);

		if (info->unwound && !info->trigger && !info->synthetic)
			stacks->groups |= BIT(info->group);
	}
	snapshot_follower__init(&stacks->follower);
	snapshot_tables__init(&stacks->tables, sideband->registry, table_bytes);
}

void snapshot_spill_stacks__exit(struct snapshot_spill_stacks *stacks)
{
	if (!stacks->evlist)
		return;

	snapshot_tables__exit(&stacks->tables);
	snapshot_follower__exit(&stacks->follower);
}

static const struct perf_record_mmap2 *find_code(void *follower, const struct perf_sample *sample,
						 u64 address)
{
	return snapshot_follower__find(follower, sample->pid, address);
}

/* Returns false if the sample is to stay as it is. */
static bool walk(struct snapshot_spill_stacks *stacks, struct snapshot_stack_sample *stack,
		 u64 *buf)
{
	const size_t size = stack->event->header.size;

	snapshot_stack_sample__prepare(stack, buf, stacks->max_stack);
	if (snapshot_stack_sample__walk(stack, &stacks->tables, &stacks->patience, find_code,
					&stacks->follower) ||
	    !snapshot_stack_sample__has_copy(stack) || size > stacks->copies_room)
		return true;

	stacks->copies_room -= size;
	return false;
}

/* What cannot be parsed is left as it is, for the writer to drop and account for. */
static size_t move_record(struct snapshot_spill_stacks *stacks, union perf_event *event, char *out)
{
	struct evsel *evsel = event->header.type == PERF_RECORD_SAMPLE ?
			      evlist__event2evsel(stacks->evlist, event) : NULL;
	u64 buf[SNAPSHOT_FRAMES_MAX + 1];
	size_t size = event->header.size;
	struct perf_sample sample;
	struct snapshot_stack_sample stack = { evsel, event, &sample, .form = SNAPSHOT_FORM_SPILL };

	perf_sample__init(&sample, /*all=*/false);
	if (evsel && snapshot_evsel_info(evsel)->unwound &&
	    !evsel__parse_sample(evsel, event, &sample) && walk(stacks, &stack, buf))
		size = snapshot_stack_sample__write(&stack, out);
	else
		memmove(out, event, size);
	perf_sample__exit(&sample);
	return size;
}

static void look_ahead(const struct snapshot_spill_stacks *stacks, struct cursor *cursor)
{
	const size_t offset = snapshot_sample_start__offset(stacks->evlist);

	cursor->time = UINT64_MAX;
	if (cursor->in < cursor->window->data + cursor->window->len)
		cursor->time = snapshot_record__quick_stamp(stacks->evlist, offset,
							    (void *)cursor->in).time;
}

static void move_records(struct snapshot_spill_stacks *stacks, struct cursor *cursor, u64 before)
{
	while (cursor->time < before) {
		union perf_event *event = (void *)cursor->in;

		cursor->in += event->header.size;
		cursor->out += move_record(stacks, event, cursor->out);
		look_ahead(stacks, cursor);
	}
}

/* The records that are left stay in the ring for the next time. */
static void finish(const struct cursor *cursor)
{
	struct snapshot_window *window = cursor->window;

	window->end -= window->data + window->len - cursor->in;
	window->shrunk = cursor->in - cursor->out;
	window->len = cursor->out - window->data;
	window->unwound = true;
}

int snapshot_spill_stacks__unwind(struct snapshot_spill_stacks *stacks, struct list_head *windows,
				  u64 until)
{
	int err = snapshot_follower__read(&stacks->follower, stacks->sideband);
	struct snapshot_window *window;
	struct strbuf cursors = { };
	struct cursor *cursor;

	stacks->patience = PATIENCE_NS;
	if (until >= stacks->next_period) {
		stacks->next_period = until + COPIES_PERIOD_NS;
		stacks->copies_room = stacks->tables.size;
	}

	list_for_each_entry(window, windows, node) {
		struct cursor new = { window, window->data, window->data, 0 };

		if (err || !(stacks->groups >> window->place.group & 1))
			continue;

		look_ahead(stacks, &new);
		err = strbuf_add(&cursors, &new, sizeof(new));
	}

	for (u64 time = 0; !err && time <= until;) {
		time = min(snapshot_follower__advance(&stacks->follower, time), until + 1);
		snapshot_array__for_each(&cursors, cursor)
			move_records(stacks, cursor, time);
	}
	snapshot_array__for_each(&cursors, cursor)
		finish(cursor);
	strbuf_release(&cursors);
	return err;
}
