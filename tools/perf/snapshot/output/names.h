/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Giving a snapshot the names of its own addresses, as file/names.h has them. For the writer only.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_NAMES_H
#define __PERF_SNAPSHOT_OUTPUT_NAMES_H

#include "snapshot/output/address-set.h"
#include "snapshot/output/code-map.h"

struct snapshot_info;
struct snapshot_registry;

struct snapshot_names {
	const struct snapshot_code_map *code;	/* where each process had which file */
	struct hashmap files;	/* the addresses seen in each file, by snapshot_names__key() */
	u64 room;		/* the memory that is left for addresses and their names */
	/*
	 * Has a bit for each kernel function that was seen. It takes none of @room, since a
	 * verdict depends on these names.
	 */
	unsigned long *kernel;
	u64 recent[1024];	/* kernel addresses that need not be looked up again */
	u64 nr_unnamed;		/* kernel addresses that are in no function */
};

void snapshot_names__init(struct snapshot_names *names, const struct snapshot_code_map *code,
			  u64 room);
void snapshot_names__exit(struct snapshot_names *names);

/* The key of a mapping as it goes into the file, or 0 if it is of nothing that has names. */
u64 snapshot_names__key(const struct perf_record_mmap2 *mmap2);

/*
 * Note the addresses of a sample's call chain, or of any part that begins with a context. Some
 * readers look a caller up one byte earlier than others, so both get a name.
 */
void snapshot_names__see(struct snapshot_names *names, u32 pid, u64 time, const u64 *ips, u64 nr);

/* Name the addresses that were seen, in @info. A file that does not answer is left out. */
int snapshot_names__finish(struct snapshot_names *names, struct snapshot_registry *registry,
			   const struct snapshot_clock *clock, struct snapshot_info *info);

#endif /* __PERF_SNAPSHOT_OUTPUT_NAMES_H */
