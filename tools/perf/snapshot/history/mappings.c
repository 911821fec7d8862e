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
#include "util/map.h"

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

struct snapshot_mappings {
	unsigned int refs, nr, room;
	u64 serial, dropped;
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

struct snapshot_mappings *snapshot_mappings__get(struct snapshot_mappings *mappings)
{
	if (mappings)
		mappings->refs++;
	return mappings;
}

void snapshot_mappings__put(struct snapshot_mappings *mappings)
{
	if (!mappings || --mappings->refs)
		return;

	for (unsigned int i = 0; i < mappings->nr; i++)
		range_put(&mappings->ranges[i]);
	free(mappings);
}

/* Make *@spacep private, with room for a mapping that splits another in two. */
static int prepare_write(struct snapshot_mappings **spacep)
{
	struct snapshot_mappings *old = *spacep, *mappings;
	unsigned int nr = old ? old->nr : 0;
	unsigned int room = nr + nr / 2 + 6;

	if (old && old->refs == 1 && nr + 2 <= old->room)
		return 0;

	mappings = malloc(sizeof(*mappings) + room * sizeof(struct range));
	if (!mappings)
		return -ENOMEM;

	mappings->refs = 1;
	mappings->nr = nr;
	mappings->room = room;
	mappings->serial = old ? old->serial : 0;
	mappings->dropped = old ? old->dropped : 0;
	for (unsigned int i = 0; i < nr; i++) {
		mappings->ranges[i] = old->ranges[i];
		mappings->ranges[i].origin->refs++;
	}
	snapshot_mappings__put(old);
	*spacep = mappings;
	return 0;
}

/* The index of the first range that ends above @address. */
static unsigned int first_above(const struct snapshot_mappings *mappings, u64 address)
{
	unsigned int low = 0, high = mappings->nr;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (mappings->ranges[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct perf_record_mmap2 *snapshot_mappings__find(const struct snapshot_mappings *mappings,
							u64 address)
{
	const unsigned int i = mappings ? first_above(mappings, address) : 0;

	if (!mappings || i == mappings->nr || mappings->ranges[i].start > address)
		return NULL;
	return range_record(&mappings->ranges[i]);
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
static void shed(struct snapshot_mappings *mappings)
{
	const unsigned int keep = SNAPSHOT_MAPPINGS_MAX / 4 * 3;

	mappings->dropped += mappings->nr - keep;
	qsort(mappings->ranges, mappings->nr, sizeof(struct range), by_worth);
	while (mappings->nr > keep)
		range_put(&mappings->ranges[--mappings->nr]);
	qsort(mappings->ranges, mappings->nr, sizeof(struct range), by_address);
}

u64 snapshot_mappings__dropped(const struct snapshot_mappings *mappings)
{
	return mappings ? mappings->dropped : 0;
}

/* Whether an address that both cover resolves alike, as after an mprotect(). */
static bool resolves_alike(const struct perf_record_mmap2 *a, const struct perf_record_mmap2 *b)
{
	if (strcmp(a->filename, b->filename))
		return false;

	return is_anon_memory(a->filename) ||
	       (a->start - a->pgoff == b->start - b->pgoff &&
		!memcmp(&a->maj, &b->maj, offsetof(typeof(*a), prot) - offsetof(typeof(*a), maj)));
}

int snapshot_mappings__map(struct snapshot_mappings **spacep, const struct perf_record_mmap2 *mmap2)
{
	u64 start = mmap2->start, end = start + mmap2->len;
	unsigned int first, last, nr = 0;
	struct snapshot_mappings *mappings;
	struct origin *origin;
	bool changed = false;
	struct range new[3];

	if (end <= start)
		return 0;

	origin = malloc(sizeof(*origin) + mmap2->header.size);
	if (!origin || prepare_write(spacep)) {
		free(origin);
		return -ENOMEM;
	}
	mappings = *spacep;
	origin->refs = 0;
	origin->serial = mappings->serial++;
	memcpy(origin->record, mmap2, mmap2->header.size);

	/* [first, last) are overlapped. What sticks out at either end stays. */
	first = first_above(mappings, start);
	for (last = first; last < mappings->nr && mappings->ranges[last].start < end; last++)
		changed |= !resolves_alike(range_record(&mappings->ranges[last]), mmap2);
	if (first < last && mappings->ranges[first].start < start) {
		new[nr] = mappings->ranges[first];
		new[nr++].end = start;
	}
	new[nr++] = (struct range){ start, end, origin };
	if (first < last && mappings->ranges[last - 1].end > end) {
		new[nr] = mappings->ranges[last - 1];
		new[nr++].start = end;
	}

	for (unsigned int i = 0; i < nr; i++)
		new[i].origin->refs++;
	/* This follows the new references, since a split range keeps its old origin. */
	for (unsigned int i = first; i < last; i++)
		range_put(&mappings->ranges[i]);
	memmove(&mappings->ranges[first + nr], &mappings->ranges[last],
		(mappings->nr - last) * sizeof(struct range));
	memcpy(&mappings->ranges[first], new, nr * sizeof(struct range));
	mappings->nr += nr - (last - first);

	if (mappings->nr > SNAPSHOT_MAPPINGS_MAX)
		shed(mappings);
	return changed;
}

int snapshot_mappings__replay(const struct snapshot_mappings *mappings, pid_t pid, u64 time,
			      snapshot_entry_fn fn, void *arg)
{
	const struct snapshot_stamp stamp = { .pid = pid, .tid = pid, .time = time };
	union perf_event event;
	int err = 0;

	for (unsigned int i = 0; mappings && i < mappings->nr && !err; i++) {
		const struct range *range = &mappings->ranges[i];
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
