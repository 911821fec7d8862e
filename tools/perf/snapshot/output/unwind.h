/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turning the copies of stacks in a snapshot's samples into call chains. For the writer only.
 * All that it takes is freed with the snapshot.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_UNWIND_H
#define __PERF_SNAPSHOT_OUTPUT_UNWIND_H

#include "snapshot/output/names.h"

struct snapshot_registry;
struct snapshot_window;

struct snapshot_unwind {
	struct evlist *evlist;		/* the recorded events */
	struct snapshot_registry *registry;	/* gets the unwind tables */
	bool active;	/* some event has copies. Otherwise nothing is unwound or named. */
	bool has_waits;			/* some event has a register that may be a program's data */
	struct snapshot_code_map code;	/* if @active, the caller fills and indexes this */
	struct snapshot_names names;	/* gets the addresses of all samples */
	struct hashmap files;		/* the tables that have been asked for */
	u64 room;			/* how much more memory they may take */
	unsigned int max_stack;		/* the most frames that the kernel gives a sample */
	struct hashmap deep;	/* the user chains of the waits that have had larger copies */
};

void snapshot_unwind__init(struct snapshot_unwind *unwind, struct evlist *evlist,
			   struct snapshot_registry *registry);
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
