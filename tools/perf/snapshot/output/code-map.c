// SPDX-License-Identifier: GPL-2.0
/* Samples come ring by ring, not in order of time, so nothing is folded: all times are kept. */
#include <linux/kernel.h>
#include "snapshot/file/names.h"
#include "snapshot/output/code-map.h"

/* How many forks a mapping is looked for behind. */
#define ANCESTORS_MAX	64

struct space {
	u32 pid, order;
	u64 time;
	u32 parent;	/* whose mappings it began with, or 0 */
};

static u32 next_order(const struct snapshot_code_map *map)
{
	return map->spaces.len / sizeof(struct space) +
	       map->ranges.len / sizeof(struct snapshot_code_range);
}

static int add_space(struct snapshot_code_map *map, u32 pid, u64 time, u32 parent)
{
	const struct space space = { pid, next_order(map), time, parent };

	return strbuf_add(&map->spaces, &space, sizeof(space));
}

int snapshot_code_map__add_mapping(struct snapshot_code_map *map,
				   const struct perf_record_mmap2 *mmap2,
				   const struct perf_record_mmap2 *in_file, u64 key, u64 time)
{
	const struct snapshot_code_range range = {
		.pid = mmap2->pid, .order = next_order(map), .time = time,
		.start = mmap2->start, .end = mmap2->start + mmap2->len, .record = map->records.len,
		.key = key, .generated = in_file->pgoff == in_file->start,
		.to_offset = (key == SNAPSHOT_NAMES_VDSO ? 0 : in_file->pgoff) - in_file->start,
	};

	if (mmap2->header.misc & PERF_RECORD_MISC_MMAP_DATA)
		return 0;

	return strbuf_add(&map->records, mmap2, mmap2->header.size) ?:
	       strbuf_add(&map->ranges, &range, sizeof(range));
}

int snapshot_code_map__add(struct snapshot_code_map *map, const union perf_event *event, u64 time)
{
	const u32 type = event->header.type, misc = event->header.misc;

	if (type == PERF_RECORD_FORK && event->fork.pid == event->fork.tid)
		return add_space(map, event->fork.pid, time,
				 misc & PERF_RECORD_MISC_FORK_EXEC ? 0 : event->fork.ppid);
	if (type == PERF_RECORD_COMM && (misc & PERF_RECORD_MISC_COMM_EXEC))
		return add_space(map, event->comm.pid, time, 0);
	return 0;
}

#define compare(a, b)	(((a) > (b)) - ((a) < (b)))

/* Of two spaces or ranges. */
#define compare_ages(x, y)	(compare((x)->time, (y)->time) ?: compare((x)->order, (y)->order))

static int by_age(const void *a, const void *b)
{
	const struct space *x = a, *y = b;

	return compare(x->pid, y->pid) ?: compare_ages(x, y);
}

static int by_address(const void *a, const void *b)
{
	const struct snapshot_code_range *x = a, *y = b;

	return compare(x->pid, y->pid) ?: compare(x->start, y->start) ?: compare_ages(x, y);
}

void snapshot_code_map__index(struct snapshot_code_map *map)
{
	struct snapshot_code_range *ranges = (void *)map->ranges.buf;
	const size_t nr = map->ranges.len / sizeof(*ranges);

	if (map->spaces.len)
		qsort(map->spaces.buf, map->spaces.len / sizeof(struct space), sizeof(struct space),
		      by_age);
	if (nr)
		qsort(ranges, nr, sizeof(*ranges), by_address);

	for (size_t i = 0; i < nr; i++) {
		ranges[i].reach = ranges[i].end;
		if (!i || ranges[i - 1].pid != ranges[i].pid)
			continue;

		ranges[i - 1].overlaps |= ranges[i - 1].end > ranges[i].start;
		ranges[i].overlaps = ranges[i - 1].reach > ranges[i].start;
		ranges[i].reach = max(ranges[i].reach, ranges[i - 1].reach);
	}
}

/* How many of @array's elements do not come after @key. */
static size_t count_up_to(const struct strbuf *array, size_t size, const void *key,
			  int (*order)(const void *, const void *))
{
	size_t low = 0, high = array->len / size;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (order(array->buf + middle * size, key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The newest at the address of @key that is not newer than that, and is not older than @space. */
static struct snapshot_code_range *find_range(const struct snapshot_code_map *map,
					      const struct snapshot_code_range *key,
					      const struct space *space)
{
	struct snapshot_code_range *ranges = (void *)map->ranges.buf, *found = NULL;
	size_t i = count_up_to(&map->ranges, sizeof(*key), key, by_address);

	/* Ranges overlap, so the search goes back until none can reach the address. */
	while (i-- && ranges[i].pid == key->pid && ranges[i].reach > key->start) {
		if (ranges[i].end > key->start && ranges[i].time <= key->time &&
		    compare_ages(&ranges[i], space) >= 0 &&
		    (!found || compare_ages(&ranges[i], found) > 0))
			found = &ranges[i];
	}
	return found;
}

struct snapshot_code_range *snapshot_code_map__find(const struct snapshot_code_map *map, u32 pid,
						    u64 time, u64 address)
{
	const struct space *spaces = (const void *)map->spaces.buf, always = { };
	struct snapshot_code_range *found = NULL;

	for (int forks = 0; !found && pid && forks < ANCESTORS_MAX; forks++) {
		const struct space now = { pid, UINT32_MAX, time, 0 };
		const struct snapshot_code_range key = {
			.pid = pid, .order = UINT32_MAX, .time = time, .start = address,
		};
		const size_t nr = count_up_to(&map->spaces, sizeof(now), &now, by_age);
		const struct space *space = nr && spaces[nr - 1].pid == pid ? &spaces[nr - 1] :
									      &always;

		found = find_range(map, &key, space);
		pid = space->parent;
		time = space->time;
	}
	return found;
}

void snapshot_code_map__clear(struct snapshot_code_map *map)
{
	strbuf_release(&map->spaces);
	strbuf_release(&map->ranges);
	strbuf_release(&map->records);
}
