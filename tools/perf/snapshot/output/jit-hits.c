// SPDX-License-Identifier: GPL-2.0
/*
 * No sample is parsed. Any word that points into such code counts, be it in a call chain, a
 * branch, a register or a copy of a stack that a reader is yet to unwind.
 */
#include <stdlib.h>

#include "snapshot/ring/window.h"
#include "snapshot/events/stamp.h"
#include "snapshot/binaries/jit-map.h"
#include "snapshot/output/jit-hits.h"

struct range {
	u64 start, end;
};

void snapshot_jit_hits__init(struct snapshot_jit_hits *hits, u64 room)
{
	*hits = (struct snapshot_jit_hits){ .room = room };
	snapshot_address_set__init(&hits->addresses);
	/* The keys of a hashmap are longs, which may be too short for an address. */
	hits->addresses.incomplete = sizeof(long) < sizeof(u64);
}

void snapshot_jit_hits__watch(struct snapshot_jit_hits *hits,
			      const struct perf_record_mmap2 *mmap2)
{
	const struct range range = { mmap2->start, mmap2->start + mmap2->len };

	if (snapshot_jit_map__pid(mmap2->filename))
		hits->addresses.incomplete |= strbuf_add(&hits->ranges, &range, sizeof(range));
}

/* By their starts. */
static int in_order(const void *a, const void *b)
{
	const u64 *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static int is_within(const void *key, const void *element)
{
	const struct range *range = element;
	const u64 *address = key;

	return (*address > range->end) - (*address < range->start);
}

static void merge_ranges(struct snapshot_jit_hits *hits)
{
	struct range *ranges = (void *)hits->ranges.buf, *last = ranges;
	const size_t nr = hits->ranges.len / sizeof(*ranges);

	qsort(ranges, nr, sizeof(*ranges), in_order);
	for (size_t i = 1; i < nr; i++) {
		if (ranges[i].start > last->end)
			*++last = ranges[i];
		else
			last->end = max(last->end, ranges[i].end);
	}
	hits->ranges.len = (last + 1 - ranges) * sizeof(*ranges);
	hits->sorted = true;
}

static bool is_hit(const struct snapshot_jit_hits *hits, u64 word)
{
	const struct range *ranges = (const void *)hits->ranges.buf;
	const size_t nr = hits->ranges.len / sizeof(*ranges);

	return word - ranges->start <= ranges[nr - 1].end - ranges->start &&
	       bsearch(&word, ranges, nr, sizeof(*ranges), is_within);
}

void snapshot_jit_hits__scan(struct snapshot_jit_hits *hits, const struct snapshot_window *window,
			     struct evlist *evlist)
{
	const size_t offset = snapshot_sample_start__offset(evlist);
	union perf_event *event;

	if (!hits->ranges.len || hits->addresses.incomplete)
		return;
	if (!hits->sorted)
		merge_ranges(hits);

	snapshot_window__for_each(window, event) {
		const struct snapshot_sample_start *start = (void *)event + offset;
		const u64 *word = (const void *)event;
		const u64 *end = word + event->header.size / sizeof(u64);

		/* A return address may lie just past its function. */
		for (; event->header.type == PERF_RECORD_SAMPLE && word < end; word++) {
			if (!is_hit(hits, *word))
				continue;

			snapshot_address_set__add(&hits->addresses, *word, start->time,
						  &hits->room);
			snapshot_address_set__add(&hits->addresses, *word - 1, start->time,
						  &hits->room);
		}
	}
}

int snapshot_jit_hits__finish(struct snapshot_jit_hits *hits, const struct snapshot_clock *clock)
{
	int fd = -1;

	if (hits->ranges.len && !hits->addresses.incomplete)
		fd = snapshot_address_set__file(&hits->addresses, clock);
	snapshot_address_set__exit(&hits->addresses);
	strbuf_release(&hits->ranges);
	return fd;
}
