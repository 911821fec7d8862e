/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The unwind tables of the files that samples have led to, within a limit on memory. With a spill
 * they last, and the resizer and the writer share them. Without, each snapshot has its own.
 */
#ifndef __PERF_SNAPSHOT_STACK_TABLES_H
#define __PERF_SNAPSHOT_STACK_TABLES_H

#include <linux/list.h>

#include "util/mutex.h"
#include "snapshot/base/id-map.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/stack/walk.h"

struct snapshot_tables_file;

struct snapshot_tables {
	struct snapshot_registry *registry;	/* fetches them */
	u64 size;		/* the limit */
	struct mutex lock;	/* guards all below, and the tables. Taken before the registry's. */
	struct hashmap files;
	struct list_head by_use;	/* the same files, the one used last at the end */
	u64 room;		/* what is left of @size */
	u64 now;		/* when the walk began, by rdclock() */
	u64 next_period;	/* when overgrown ones are next looked for */
	struct snapshot_tables_file *awaited;	/* one at a time, so that it has all the room */
	struct snapshot_fetch fetch;		/* of that one */
};

void snapshot_tables__init(struct snapshot_tables *tables, struct snapshot_registry *registry,
			   u64 size);

/* Harmless on one that is all zeroes. */
void snapshot_tables__exit(struct snapshot_tables *tables);

/* Each walk is between these two. No tables that it has found are dropped meanwhile. */
void snapshot_tables__begin(struct snapshot_tables *tables) EXCLUSIVE_LOCK_FUNCTION(tables->lock);
void snapshot_tables__end(struct snapshot_tables *tables) UNLOCK_FUNCTION(tables->lock);

/*
 * Fill in @code but for its offset, for a mapping that process @pid has. This never waits. It
 * returns false if the mapping's tables are yet to come, and @code then has none.
 */
bool snapshot_tables__find(struct snapshot_tables *tables, const struct perf_record_mmap2 *mmap2,
			   u32 pid, struct snapshot_code *code);

/* Between two walks, sleep until more tables may have come. The time is taken off @patience. */
void snapshot_tables__wait(struct snapshot_tables *tables, u64 *patience);

#endif /* __PERF_SNAPSHOT_STACK_TABLES_H */
