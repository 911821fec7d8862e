/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How much memory there is for this process, in the machine and in its cgroups. There is no
 * state.
 */
#ifndef __PERF_SNAPSHOT_BASE_MEMORY_H
#define __PERF_SNAPSHOT_BASE_MEMORY_H

#include <linux/types.h>

/**
 * struct snapshot_memory - That, in bytes
 * @ram: the machine's
 * @limit: the least of that and the limits of this process's cgroups, of either version
 * @available: how much more can be had at the tightest of those, once caches are dropped
 */
struct snapshot_memory {
	u64 ram, limit, available;
};

/**
 * snapshot_memory() - find out
 *
 * Return: How things stand now.
 */
struct snapshot_memory snapshot_memory(void);

/**
 * snapshot_memory__own() - measure this process's anonymous memory
 *
 * Return: The bytes that are resident.
 */
u64 snapshot_memory__own(void);

#endif /* __PERF_SNAPSHOT_BASE_MEMORY_H */
