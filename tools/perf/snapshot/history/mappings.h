/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process's mappings, shared with its children until either changes them. NULL has
 * none. Callers hold the sideband's lock.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_MAPPINGS_H
#define __PERF_SNAPSHOT_HISTORY_MAPPINGS_H

#include <sys/types.h>

#include "snapshot/events/stamp.h"

/* The most mappings kept for one process. */
#define SNAPSHOT_MAPPINGS_MAX	16384

/* A process's mappings, shared until written. NULL is a space with none. */
struct snapshot_mappings;

/**
 * snapshot_mappings__get() - take a reference
 * @mappings: the mappings
 *
 * Return: @mappings.
 */
struct snapshot_mappings *snapshot_mappings__get(struct snapshot_mappings *mappings);

/**
 * snapshot_mappings__put() - drop one
 * @mappings: the mappings
 */
void snapshot_mappings__put(struct snapshot_mappings *mappings);

/**
 * snapshot_mappings__map() - add a mapping, in place of what it overlaps
 * @mappings: replaced by a copy if they are shared
 * @mmap2: the mapping
 *
 * Return: 1 if some address now resolves to something else than it did, else 0, or -ENOMEM.
 */
int snapshot_mappings__map(struct snapshot_mappings **mappings,
			   const struct perf_record_mmap2 *mmap2);

/**
 * snapshot_mappings__dropped() - count those that were forgotten, to stay under the cap
 * @mappings: the mappings
 *
 * Return: How many.
 */
u64 snapshot_mappings__dropped(const struct snapshot_mappings *mappings);

/**
 * snapshot_mappings__replay() - give a record for each
 * @mappings: the mappings
 * @pid: to put in the records
 * @time: likewise
 * @fn: takes each record
 * @arg: for @fn
 *
 * Return: 0, or what @fn returned.
 */
int snapshot_mappings__replay(const struct snapshot_mappings *mappings, pid_t pid, u64 time,
			      snapshot_entry_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_MAPPINGS_H */
