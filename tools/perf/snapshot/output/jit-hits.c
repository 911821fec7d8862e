// SPDX-License-Identifier: GPL-2.0
/*
 * No sample is parsed. Any word that points into such code counts, be it in a call chain, a
 * branch, a register or a copy of a stack that a reader is yet to unwind.
 */
#include <unistd.h>
#include <sys/mman.h>
#include <internal/lib.h>

#include "snapshot/base/id-map.h"
#include "snapshot/ring/window.h"
#include "snapshot/binaries/jit-map.h"
#include "snapshot/output/jit-hits.h"

struct range {
	u64 start, end;
};

void snapshot_jit_hits__init(struct snapshot_jit_hits *hits)
{
	*hits = (struct snapshot_jit_hits){ .incomplete = sizeof(long) < sizeof(u64) };
	snapshot_id_map__init(&hits->addresses);
}

void snapshot_jit_hits__watch(struct snapshot_jit_hits *hits,
			      const struct perf_record_mmap2 *mmap2)
{
	const struct range range = { mmap2->start, mmap2->start + mmap2->len };

	if (snapshot_jit_map__pid(mmap2->filename))
		hits->incomplete |= strbuf_add(&hits->ranges, &range, sizeof(range));
}

/* Of addresses, or of ranges by their starts. */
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

void snapshot_jit_hits__scan(struct snapshot_jit_hits *hits, const struct snapshot_window *window)
{
	const struct range *ranges = (const void *)hits->ranges.buf;
	const u64 *words = (const void *)window->data;
	size_t nr;

	if (!hits->ranges.len || hits->incomplete)
		return;
	if (!hits->sorted)
		merge_ranges(hits);

	nr = hits->ranges.len / sizeof(*ranges);
	for (size_t i = 0; i < window->len / sizeof(*words); i++) {
		if (words[i] - ranges->start <= ranges[nr - 1].end - ranges->start &&
		    bsearch(&words[i], ranges, nr, sizeof(*ranges), is_within))
			hits->incomplete |= hashmap__set(&hits->addresses, (long)words[i], 0, NULL,
							 NULL);
	}
}

int snapshot_jit_hits__finish(struct snapshot_jit_hits *hits)
{
	const size_t size = hashmap__size(&hits->addresses) * sizeof(u64);
	u64 *list = hits->ranges.len && !hits->incomplete ? malloc(size + 1) : NULL;
	int fd = list ? memfd_create("perf-jit-hits", MFD_CLOEXEC) : -1;
	struct hashmap_entry *entry;
	size_t bucket, nr = 0;

	if (fd >= 0) {
		hashmap__for_each_entry((&hits->addresses), entry, bucket)
			list[nr++] = entry->key;
		qsort(list, nr, sizeof(*list), in_order);
		if (writen(fd, list, size) < 0) {
			close(fd);
			fd = -1;
		}
	}
	free(list);
	hashmap__clear(&hits->addresses);
	strbuf_release(&hits->ranges);
	return fd;
}
