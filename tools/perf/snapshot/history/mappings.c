// SPDX-License-Identifier: GPL-2.0
/*
 * The mappings of a process, folded from its MMAP2 records.
 *
 * The kernel reports no munmap(), so a mapping lives until a later one covers
 * it. That bounds most processes, which reuse addresses; a cap bounds the rest.
 */
#include <errno.h>
#include <limits.h>
#include <linux/kernel.h>

#include "snapshot/history/mappings.h"

/* One MMAP2 record, which any number of ranges in any spaces may be left of. */
struct origin {
	unsigned int refs;
	u64 serial;	/* orders the origins of one space by age */
	u64 record[];
};

struct range {
	u64 start, end;
	struct origin *origin;
};

struct snapshot_space {
	unsigned int refs, nr, room;
	u64 serial;
	struct range ranges[];	/* sorted and disjoint */
};

static const struct perf_record_mmap2 *range_record(const struct range *range)
{
	return (const void *)range->origin->record;
}

static void range_put(struct range *range)
{
	if (!--range->origin->refs)
		free(range->origin);
}

struct snapshot_space *snapshot_space__get(struct snapshot_space *space)
{
	if (space)
		space->refs++;
	return space;
}

void snapshot_space__put(struct snapshot_space *space)
{
	if (!space || --space->refs)
		return;

	for (unsigned int i = 0; i < space->nr; i++)
		range_put(&space->ranges[i]);
	free(space);
}

/* Make *@spacep private, with room for a mapping that splits another in two. */
static int prepare_write(struct snapshot_space **spacep)
{
	struct snapshot_space *old = *spacep, *space;
	unsigned int nr = old ? old->nr : 0;
	unsigned int room = nr + nr / 2 + 6;

	if (old && old->refs == 1 && nr + 2 <= old->room)
		return 0;

	space = malloc(sizeof(*space) + room * sizeof(struct range));
	if (!space)
		return -ENOMEM;

	space->refs = 1;
	space->nr = nr;
	space->room = room;
	space->serial = old ? old->serial : 0;
	for (unsigned int i = 0; i < nr; i++) {
		space->ranges[i] = old->ranges[i];
		space->ranges[i].origin->refs++;
	}
	snapshot_space__put(old);
	*spacep = space;
	return 0;
}

/* The index of the first range that ends above @address. */
static unsigned int first_above(const struct snapshot_space *space, u64 address)
{
	unsigned int low = 0, high = space->nr;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (space->ranges[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Code outlasts data, a file outlasts anonymous memory, and new outlasts old. */
static u64 worth(const struct range *range)
{
	const struct perf_record_mmap2 *record = range_record(range);
	bool code = !(record->header.misc & PERF_RECORD_MISC_MMAP_DATA);
	bool file = record->filename[0] == '/' && record->filename[1] != '/';

	return (u64)code << 63 | (u64)file << 62 | range->origin->serial;
}

static int by_worth(const void *a, const void *b)
{
	return (worth(a) < worth(b)) - (worth(a) > worth(b));
}

static int by_address(const void *a, const void *b)
{
	const struct range *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

/* Drop a quarter at a time, so that sorting is rare. */
static int shed(struct snapshot_space *space)
{
	const unsigned int keep = SNAPSHOT_SPACE_MAX / 4 * 3;
	int dropped = space->nr - keep;

	qsort(space->ranges, space->nr, sizeof(struct range), by_worth);
	while (space->nr > keep)
		range_put(&space->ranges[--space->nr]);
	qsort(space->ranges, space->nr, sizeof(struct range), by_address);
	return dropped;
}

int snapshot_space__map(struct snapshot_space **spacep, const struct perf_record_mmap2 *mmap2)
{
	u64 start = mmap2->start, end = start + mmap2->len;
	unsigned int first, last, nr = 0;
	struct snapshot_space *space;
	struct origin *origin;
	struct range new[3];

	if (end <= start)
		return 0;

	origin = malloc(sizeof(*origin) + mmap2->header.size);
	if (!origin || prepare_write(spacep)) {
		free(origin);
		return -ENOMEM;
	}
	space = *spacep;
	origin->refs = 0;
	origin->serial = space->serial++;
	memcpy(origin->record, mmap2, mmap2->header.size);

	/* [first, last) are overlapped. What sticks out at either end stays. */
	first = first_above(space, start);
	for (last = first; last < space->nr && space->ranges[last].start < end; last++)
		;
	if (first < last && space->ranges[first].start < start) {
		new[nr] = space->ranges[first];
		new[nr++].end = start;
	}
	new[nr++] = (struct range){ start, end, origin };
	if (first < last && space->ranges[last - 1].end > end) {
		new[nr] = space->ranges[last - 1];
		new[nr++].start = end;
	}

	for (unsigned int i = 0; i < nr; i++)
		new[i].origin->refs++;
	for (unsigned int i = first; i < last; i++)
		range_put(&space->ranges[i]);
	memmove(&space->ranges[first + nr], &space->ranges[last],
		(space->nr - last) * sizeof(struct range));
	memcpy(&space->ranges[first], new, nr * sizeof(struct range));
	space->nr += nr - (last - first);

	return space->nr > SNAPSHOT_SPACE_MAX ? shed(space) : 0;
}

int snapshot_space__replay(const struct snapshot_space *space, pid_t pid,
			   snapshot_entry_fn fn, void *arg)
{
	const struct snapshot_stamp stamp = { .pid = pid, .tid = pid };
	union perf_event event;
	int err = 0;

	for (unsigned int i = 0; space && i < space->nr && !err; i++) {
		const struct range *range = &space->ranges[i];
		const struct perf_record_mmap2 *record = range_record(range);

		memcpy(&event, record, min_t(size_t, record->header.size, sizeof(event)));
		event.mmap2.pid = pid;
		event.mmap2.tid = pid;
		event.mmap2.start = range->start;
		event.mmap2.len = range->end - range->start;
		event.mmap2.pgoff += range->start - record->start;
		err = fn(arg, &event, &stamp);
	}
	return err;
}
