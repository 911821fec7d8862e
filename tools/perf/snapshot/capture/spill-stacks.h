/* SPDX-License-Identifier: GPL-2.0 */
/* Unwinding the samples that go into the spill. For the resizer only, but for the tables. */
#ifndef __PERF_SNAPSHOT_CAPTURE_SPILL_STACKS_H
#define __PERF_SNAPSHOT_CAPTURE_SPILL_STACKS_H

#include "snapshot/history/follower.h"
#include "snapshot/stack/tables.h"

struct evlist;

struct snapshot_spill_stacks {
	struct evlist *evlist;
	struct snapshot_sideband *sideband;
	unsigned int groups;		/* has a bit for each ring group with copies of stacks */
	unsigned int max_stack;		/* the most frames that the kernel gives a sample */
	struct snapshot_follower follower;
	struct snapshot_tables tables;	/* which the writer uses too */
	u64 patience;			/* how much longer this pass may wait for tables */
	u64 copies_room;		/* for the samples whose tables are late, in bytes */
	u64 next_period;		/* when that is given anew */
};

/* The tables may take @table_bytes. */
void snapshot_spill_stacks__init(struct snapshot_spill_stacks *stacks, struct evlist *evlist,
				 struct snapshot_sideband *sideband, u64 table_bytes);

/* Harmless on one that is all zeroes. */
void snapshot_spill_stacks__exit(struct snapshot_spill_stacks *stacks);

/*
 * Unwind those of @windows that have copies, and cut them off at @until. The tasks' state goes only
 * forward, so they must have all samples up to then that have not been here yet.
 */
int snapshot_spill_stacks__unwind(struct snapshot_spill_stacks *stacks, struct list_head *windows,
				  u64 until);

#endif /* __PERF_SNAPSHOT_CAPTURE_SPILL_STACKS_H */
