/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's modules. It sends no record when they change, so they are looked at.
 * Callers hold the sideband's lock.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_KERNEL_MODULES_H
#define __PERF_SNAPSHOT_HISTORY_KERNEL_MODULES_H

#include <stdbool.h>

#include "util/strbuf.h"
#include "snapshot/events/stamp.h"

struct snapshot_kernel_module {
	char name[64];
	u64 start;
	u64 size;
	u64 reused;	/* 0, or when it was found to lie where another had */
	bool loaded;	/* it is still loaded */
	bool seen;	/* in the listing that is being read */
};

/* Addresses that a module has taken over from another. */
struct snapshot_reused_range {
	u64 start;	/* the first address */
	u64 size;
	u64 until;	/* a sample that is older may be of either */
};

struct snapshot_kernel_modules {
	struct snapshot_kernel_module *list;	/* with those unloaded whose place is still free */
	unsigned int nr;			/* how many are in @list */
	struct strbuf records;			/* the mappings of those that are loaded */
	u64 nr_changes;				/* how often @records have been made */
	bool build_ids;				/* @records are to have build ids */
};

enum snapshot_modules_change {
	SNAPSHOT_MODULES_SAME,
	SNAPSHOT_MODULES_CHANGED,
	SNAPSHOT_MODULES_REUSED,	/* one lies where another did */
};

void snapshot_kernel_modules__init(struct snapshot_kernel_modules *modules);
void snapshot_kernel_modules__exit(struct snapshot_kernel_modules *modules);

/* Bring the list up to date from a listing, and return what has changed. */
enum snapshot_modules_change
snapshot_kernel_modules__compare(struct snapshot_kernel_modules *modules,
				 const char *proc_modules, u64 now);

/* Update the list from /proc, and the records if need be. Cheap, unless something has changed. */
void snapshot_kernel_modules__look(struct snapshot_kernel_modules *modules, u64 now);

/* Set @ranges to a struct snapshot_reused_range wherever a module has taken another's place. */
int snapshot_kernel_modules__reused(const struct snapshot_kernel_modules *modules,
				    struct strbuf *ranges);

/* Give @fn the mappings of those that are loaded. */
int snapshot_kernel_modules__replay(const struct snapshot_kernel_modules *modules,
				    snapshot_entry_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_KERNEL_MODULES_H */
