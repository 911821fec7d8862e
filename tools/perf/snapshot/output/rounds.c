// SPDX-License-Identifier: GPL-2.0
/* Merging windows by time, coarsely. */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include "snapshot/ring/compress.h"
#include "snapshot/output/rounds.h"

/* Less than this is one round, and costs no merging. */
#define SMALL_FILE	(16 << 20)

#define ROUND_BYTES	(2 << 20)
#define SLICE_MIN	(64 << 10)

/* What is yet to be written of a window, or of a single record of the history. */
struct part {
	u64 time;			/* of its earliest record */
	unsigned int order;		/* among those of the same time */
	char *next, *end;
	struct snapshot_window *window;
};

struct merge {
	struct snapshot *snapshot;
	struct snapshot_records *records;
	struct snapshot_perf_data *file;
	struct evlist *evlist;
	size_t offset;

	struct strbuf history, windows;	/* parts, by time */
	struct part *entry;		/* the first of the history that is left */
	struct part *loaded, *unloaded;	/* the windows between these are being written */
	struct strbuf gathered;
};

#define parts_end(parts)	((struct part *)((parts).buf + (parts).len))

static u64 time_of(const struct merge *merge, char *record)
{
	return snapshot_record__quick_stamp(merge->evlist, merge->offset, (void *)record).time;
}

static size_t size_of(const char *record)
{
	return ((const struct perf_event_header *)record)->size;
}

static int load(struct merge *merge, struct snapshot_window *window)
{
	return merge->file->err ?: snapshot_records__load(merge->records, window);
}

static int write_in_turn(struct merge *merge, const struct strbuf *history)
{
	struct snapshot_window *window;
	int err = 0;

	snapshot_perf_data__add(merge->file, history->buf, history->len);
	list_for_each_entry(window, &merge->snapshot->windows, node) {
		err = err ?: load(merge, window);
		if (!err)
			snapshot_records__put(merge->records, merge->file, window, window->data,
					      window->len);
		snapshot_window__unload(window);
	}
	snapshot_perf_data__add(merge->file, merge->snapshot->extra_records.buf,
				merge->snapshot->extra_records.len);
	return err;
}

static int by_time(const void *a, const void *b)
{
	const struct part *x = a, *y = b;

	if (x->time != y->time)
		return x->time < y->time ? -1 : 1;
	return x->order < y->order ? -1 : 1;
}

static int add_part(struct strbuf *parts, struct part part)
{
	part.order = parts->len / sizeof(part);
	return strbuf_add(parts, &part, sizeof(part));
}

static int add_entries(struct merge *merge, const struct strbuf *records)
{
	int err = 0;

	for (char *at = records->buf; !err && at < records->buf + records->len; at += size_of(at))
		err = add_part(&merge->history,
			       (struct part){ time_of(merge, at), 0, at, at + size_of(at), NULL });
	return err;
}

/* The windows of one place must be trimmed in the order that they have. */
static int add_windows(struct merge *merge)
{
	struct snapshot_window *window;
	int err = 0;

	list_for_each_entry(window, &merge->snapshot->windows, node)
		err = err ?: add_part(&merge->windows, (struct part){ .window = window });

	for (struct part *part = parts_end(merge->windows); (char *)part-- > merge->windows.buf;) {
		const struct snapshot_window *own = part->window;
		u64 due = own->extent.records ? own->extent.first : UINT64_MAX;

		for (struct part *later = part + 1; later < parts_end(merge->windows); later++) {
			if (snapshot_place__equal(&later->window->place, &own->place)) {
				due = min(due, later->time);
				break;
			}
		}
		part->time = due;
	}
	return err;
}

/* How far this round can go, with no more than a slice of any window. */
static u64 round_end(const struct merge *merge)
{
	u64 until = UINT64_MAX;
	size_t slice = max_t(size_t, ROUND_BYTES / (merge->unloaded - merge->loaded), SLICE_MIN);

	for (const struct part *part = merge->loaded; part < merge->unloaded; part++) {
		u64 time = 0;

		for (char *at = part->next; at < part->end && time < until &&
		     at < part->next + slice; at += size_of(at))
			time = max(time, time_of(merge, at));
		until = min(until, time);
	}
	return until;
}

static int write_history(struct merge *merge, u64 until)
{
	int err = 0;

	while (!err && merge->entry < parts_end(merge->history) && merge->entry->time <= until) {
		merge->gathered.len = 0;
		for (; !err && merge->entry < parts_end(merge->history) &&
		     merge->entry->time <= until && merge->gathered.len < SLICE_MIN; merge->entry++)
			err = strbuf_add(&merge->gathered, merge->entry->next,
					 merge->entry->end - merge->entry->next);
		snapshot_perf_data__add(merge->file, merge->gathered.buf, merge->gathered.len);
	}
	return err;
}

/* Returns how many bytes that was. */
static size_t write_slices(struct merge *merge, u64 until)
{
	size_t bytes = 0;

	for (struct part *part = merge->loaded; part < merge->unloaded; part++) {
		char *start = part->next;

		while (part->next < part->end && time_of(merge, part->next) <= until)
			part->next += size_of(part->next);
		snapshot_records__put(merge->records, merge->file, part->window, start,
				      part->next - start);
		bytes += part->next - start;
		if (part->next == part->end) {
			snapshot_window__unload(part->window);
			*part = *merge->loaded++;
		}
	}
	return bytes;
}

static int write_rounds(struct merge *merge)
{
	const struct perf_event_header round = { PERF_RECORD_FINISHED_ROUND, 0, sizeof(round) };
	u64 disorder = 0, last_round = 0;
	size_t bytes = 0;
	int err = 0;

	/* A round must last longer than any window is out of order. */
	for (struct part *part = merge->loaded; part < parts_end(merge->windows); part++)
		disorder = max(disorder, part->window->extent.disorder);

	while (!err && merge->loaded < parts_end(merge->windows)) {
		struct part *next = merge->unloaded;
		u64 until = merge->loaded < next ? round_end(merge) : UINT64_MAX;

		if (next < parts_end(merge->windows) && next->time <= until) {
			err = load(merge, next->window);
			next->next = next->window->data;
			next->end = next->next + next->window->len;
			merge->unloaded++;
			continue;
		}

		err = write_history(merge, until) ?: merge->file->err;
		bytes += write_slices(merge, until);

		/* At a round's end, readers deliver all up to the end of the one before. */
		if (bytes >= ROUND_BYTES / 2 && until > last_round + disorder) {
			snapshot_perf_data__add(merge->file, &round, sizeof(round));
			snapshot_perf_data__write_back(merge->file);
			last_round = until;
			bytes = 0;
		}
	}
	return err ?: write_history(merge, UINT64_MAX);
}

static int write_merged(struct merge *merge, const struct strbuf *history)
{
	int err = strbuf_init(&merge->history, 1) ?: strbuf_init(&merge->windows, 1) ?:
		  strbuf_init(&merge->gathered, 1) ?: add_entries(merge, history) ?:
		  add_entries(merge, &merge->snapshot->extra_records) ?: add_windows(merge);

	if (!err) {
		merge->entry = (void *)merge->history.buf;
		merge->loaded = (void *)merge->windows.buf;
		merge->unloaded = merge->loaded;
		qsort(merge->entry, merge->history.len / sizeof(struct part), sizeof(struct part),
		      by_time);
		qsort(merge->loaded, merge->windows.len / sizeof(struct part), sizeof(struct part),
		      by_time);
		err = write_rounds(merge);
	}
	strbuf_release(&merge->history);
	strbuf_release(&merge->windows);
	strbuf_release(&merge->gathered);
	return err;
}

void snapshot_records__write(struct snapshot_records *records, struct snapshot_perf_data *file)
{
	struct snapshot *snapshot = records->snapshot;
	struct evlist *evlist = file->template->evlist;
	struct merge merge = {
		.snapshot = snapshot, .records = records, .file = file, .evlist = evlist,
		.offset = snapshot_sample_start__offset(evlist),
	};
	const struct snapshot_window *window;
	u64 bytes = 0;
	int err;

	list_for_each_entry(window, &snapshot->windows, node)
		bytes += snapshot_records__most_bytes(records, window);

	/* A decoder has all of the trace from the start, and goes as far as the records have. */
	if (bytes < SMALL_FILE || file->template->aux)
		err = write_in_turn(&merge, records->history);
	else
		err = write_merged(&merge, records->history);
	file->err = file->err ?: err;
}
