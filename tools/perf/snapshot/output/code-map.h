/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which code each process of a snapshot had at each address and time. It is made from the
 * records that go into the file, so it knows what a reader will. For the writer only.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_CODE_MAP_H
#define __PERF_SNAPSHOT_OUTPUT_CODE_MAP_H

#include "util/strbuf.h"
#include "snapshot/events/stamp.h"

/* A map that is all zeroes is empty. */
struct snapshot_code_map {
	struct strbuf spaces;	/* each beginning of an address space */
	struct strbuf ranges;	/* each mapping */
	struct strbuf records;	/* their records */
};

struct snapshot_code_range {
	u32 pid;
	u32 order;	/* breaks ties between records of one time */
	u64 time;	/* from which it holds */
	u64 start;	/* its first address */
	u64 end;	/* the one after its last */
	u64 reach;	/* the highest @end of the process's ranges up to this one */
	size_t record;	/* the offset of its MMAP2 in the map's records */
	u64 key;	/* from snapshot_names__key(), or 0 */
	u64 to_offset;	/* added to an address, it gives the value that names are looked up by */
	bool generated;	/* the code is a JIT's */
	bool overlaps;	/* another range of its process, which may be newer */
};

/* Take any record of the task history but a mapping, which holds from @time on. */
int snapshot_code_map__add(struct snapshot_code_map *map, const union perf_event *event, u64 time);

/* Add a mapping. @mmap2 is the history's record, @in_file the file's, and @key that of @in_file. */
int snapshot_code_map__add_mapping(struct snapshot_code_map *map,
				   const struct perf_record_mmap2 *mmap2,
				   const struct perf_record_mmap2 *in_file, u64 key, u64 time);

/* Call this after the last record is added, and before any lookup. */
void snapshot_code_map__index(struct snapshot_code_map *map);

struct snapshot_code_range *snapshot_code_map__find(const struct snapshot_code_map *map, u32 pid,
						    u64 time, u64 address);

static inline const struct perf_record_mmap2 *
snapshot_code_map__record(const struct snapshot_code_map *map,
			  const struct snapshot_code_range *range)
{
	return (const void *)map->records.buf + range->record;
}

void snapshot_code_map__clear(struct snapshot_code_map *map);

/* Whether @last, which was found for the same sample, is the answer for @address too. */
static inline bool snapshot_code_range__still_holds(const struct snapshot_code_range *last, u32 pid,
						    u64 address)
{
	return last && last->pid == pid && !last->overlaps && address >= last->start &&
	       address < last->end;
}

#endif /* __PERF_SNAPSHOT_OUTPUT_CODE_MAP_H */
