/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Giving a snapshot's samples the form that its file has, with call chains for copies of stacks.
 * For the writer only.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_UNWIND_H
#define __PERF_SNAPSHOT_OUTPUT_UNWIND_H

#include "snapshot/stack/tables.h"
#include "snapshot/output/names.h"

struct snapshot_registry;
struct snapshot_window;

struct snapshot_unwind {
	struct evlist *evlist;		/* the recorded events */
	bool active;	/* some event has copies. Otherwise nothing is unwound or named. */
	bool has_waits;			/* some event has a register that may be a program's data */
	struct snapshot_code_map code;	/* if @active, the caller fills and indexes this */
	struct snapshot_names names;	/* gets the addresses of all samples */
	struct snapshot_code_range *last;	/* that the sample being walked has led to */
	struct snapshot_tables *tables;		/* the spill's, or else the next */
	struct snapshot_tables own_tables;
	u64 patience;			/* how much longer the snapshot may wait for tables */
	unsigned int max_stack;		/* the most frames that the kernel gives a sample */
	struct hashmap deep;	/* the user chains of the waits that have had larger copies */
	u64 nr_repeated, nr_unusual;	/* the waits that the samples say were only counted */
};

/* @lasting is the spill's tables, or NULL. */
void snapshot_unwind__init(struct snapshot_unwind *unwind, struct evlist *evlist,
			   struct snapshot_registry *registry, struct snapshot_tables *lasting);
void snapshot_unwind__exit(struct snapshot_unwind *unwind);

/* Move the windows of the waits' larger stack copies to @deep. They go into no file. */
void snapshot_unwind__set_aside(const struct snapshot_unwind *unwind, struct list_head *windows,
				struct list_head *deep);

u64 snapshot_unwind__most_bytes(const struct snapshot_unwind *unwind,
				const struct snapshot_window *window);

/*
 * Rewrite a loaded window's samples in place. Those that were set aside must come first. The
 * events' own attrs cannot parse them afterwards.
 */
void snapshot_unwind__window(struct snapshot_unwind *unwind, struct snapshot_window *window);

#endif /* __PERF_SNAPSHOT_OUTPUT_UNWIND_H */
