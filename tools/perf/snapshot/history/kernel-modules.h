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

/**
 * struct snapshot_kernel_module - One module
 * @name: its name
 * @start: its address
 * @size: its size
 * @reused: 0, or when it was found to lie where another had
 * @loaded: it still is
 * @seen: in the listing that is being read
 */
struct snapshot_kernel_module {
	char name[64];
	u64 start, size;
	u64 reused;
	bool loaded;
	bool seen;
};

/**
 * struct snapshot_reused_range - Addresses that a module has taken over from another
 * @start: the first
 * @size: how many
 * @until: a sample that is older may be of either
 */
struct snapshot_reused_range {
	u64 start, size, until;
};

/**
 * struct snapshot_kernel_modules - All of them
 * @list: with those unloaded whose place is still free
 * @nr: how many are in @list
 * @records: the mappings of those that are loaded
 * @build_ids: their records are to have those
 */
struct snapshot_kernel_modules {
	struct snapshot_kernel_module *list;
	unsigned int nr;
	struct strbuf records;
	bool build_ids;
};

enum snapshot_modules_change {
	SNAPSHOT_MODULES_SAME,
	SNAPSHOT_MODULES_CHANGED,
	SNAPSHOT_MODULES_REUSED,	/* one lies where another did */
};

/**
 * snapshot_kernel_modules__init() - make an empty list
 * @modules: the modules
 */
void snapshot_kernel_modules__init(struct snapshot_kernel_modules *modules);

/**
 * snapshot_kernel_modules__exit() - free it
 * @modules: the modules
 */
void snapshot_kernel_modules__exit(struct snapshot_kernel_modules *modules);

/**
 * snapshot_kernel_modules__compare() - bring the list up to date
 * @modules: the modules
 * @proc_modules: the path of a listing
 * @now: the time
 *
 * Return: What has changed.
 */
enum snapshot_modules_change
snapshot_kernel_modules__compare(struct snapshot_kernel_modules *modules,
				 const char *proc_modules, u64 now);

/**
 * snapshot_kernel_modules__look() - do that from /proc, and make the records anew if
 *	need be
 * @modules: the modules
 * @now: the time
 *
 * Cheap, unless something has changed.
 */
void snapshot_kernel_modules__look(struct snapshot_kernel_modules *modules, u64 now);

/**
 * snapshot_kernel_modules__reused() - list where the loaded ones have taken another's place
 * @modules: the modules
 * @ranges: is set to a struct snapshot_reused_range for each
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_kernel_modules__reused(const struct snapshot_kernel_modules *modules,
				    struct strbuf *ranges);

/**
 * snapshot_kernel_modules__replay() - give the mappings of those that are loaded
 * @modules: the modules
 * @fn: takes each record
 * @arg: for @fn
 *
 * Return: 0, or what @fn returned.
 */
int snapshot_kernel_modules__replay(const struct snapshot_kernel_modules *modules,
				    snapshot_entry_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_KERNEL_MODULES_H */
