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

struct snapshot_mappings;

struct snapshot_mappings *snapshot_mappings__get(struct snapshot_mappings *mappings);
void snapshot_mappings__put(struct snapshot_mappings *mappings);

/*
 * Add a mapping in place of what it overlaps, copying @mappings first if they are shared. Returns
 * 1 if some address now resolves to something else, 0 if none does, or -ENOMEM.
 */
int snapshot_mappings__map(struct snapshot_mappings **mappings,
			   const struct perf_record_mmap2 *mmap2);

/* The record that has mapped @address, or NULL. Its pid may be an ancestor's. */
const struct perf_record_mmap2 *snapshot_mappings__find(const struct snapshot_mappings *mappings,
							u64 address);

/* How many were forgotten, to stay under the cap. */
u64 snapshot_mappings__dropped(const struct snapshot_mappings *mappings);

int snapshot_mappings__replay(const struct snapshot_mappings *mappings, pid_t pid, u64 time,
			      snapshot_entry_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_MAPPINGS_H */
