/* SPDX-License-Identifier: GPL-2.0 */
/* How much memory there is for this process, in the machine and in its cgroups. */
#ifndef __PERF_SNAPSHOT_BASE_MEMORY_H
#define __PERF_SNAPSHOT_BASE_MEMORY_H

#include <sys/types.h>
#include <linux/types.h>

/* All sizes are in bytes. */
struct snapshot_memory {
	u64 ram;	/* the machine's physical memory */
	/* The least of @ram and the limits of this process's cgroups, of either version. */
	u64 limit;
	/* How much more can be had at the tightest of those limits, once caches are dropped. */
	u64 available;
};

struct snapshot_memory snapshot_memory(void);

/* The bytes of this process's anonymous memory that are resident. */
u64 snapshot_memory__own(void);

/* Give the system what malloc() has kept of all that was freed. */
void snapshot_memory__trim(void);

/*
 * What is left of the budget for the work on one snapshot, in all of our processes. The main
 * thread sets it, and any may read it.
 */
void snapshot_scratch__set(u64 bytes);

/* In eighths. perf snapshot why runs between snapshots, and has the shares of their writer. */
enum snapshot_scratch_share {
	SNAPSHOT_SCRATCH_TABLES	= 4,	/* the writer's unwind tables */
	SNAPSHOT_SCRATCH_NAMES	= 2,	/* what the writer and perf-files keep for each address */
	SNAPSHOT_SCRATCH_STACKS	= 2,	/* perf-stack */
	SNAPSHOT_SCRATCH_WHY	= SNAPSHOT_SCRATCH_TABLES + SNAPSHOT_SCRATCH_NAMES,
};

u64 snapshot_scratch(enum snapshot_scratch_share share);

/* Make allocations fail in process @pid, or in this one for 0, beyond @bytes in all. */
void snapshot_memory__limit(pid_t pid, u64 bytes);

#endif /* __PERF_SNAPSHOT_BASE_MEMORY_H */
