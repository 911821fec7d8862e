/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_HISTORY_MAPPINGS_H
#define __PERF_SNAPSHOT_HISTORY_MAPPINGS_H

#include <sys/types.h>

#include "snapshot/events/stamp.h"

/* The most mappings kept for one process. */
#define SNAPSHOT_SPACE_MAX	16384

/* A process's mappings, shared until written. NULL is a space with none. */
struct snapshot_space;

struct snapshot_space *snapshot_space__get(struct snapshot_space *space);
void snapshot_space__put(struct snapshot_space *space);

/* Returns how many mappings it dropped to stay under the cap, or -ENOMEM. */
int snapshot_space__map(struct snapshot_space **space, const struct perf_record_mmap2 *mmap2);
int snapshot_space__replay(const struct snapshot_space *space, pid_t pid,
			   snapshot_entry_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_MAPPINGS_H */
