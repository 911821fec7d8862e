/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding a task's cgroup, in a v1 hierarchy or in v2. Any thread may call these.
 */
#ifndef __PERF_SNAPSHOT_BASE_CGROUP_H
#define __PERF_SNAPSHOT_BASE_CGROUP_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

/**
 * struct snapshot_hierarchy - Where one controller is
 * @controller: its name
 * @v1: it has a hierarchy of the first kind
 * @mount: where that is mounted
 */
struct snapshot_hierarchy {
	const char *controller;
	bool v1;
	char mount[PATH_MAX];
};

/**
 * snapshot_hierarchy__find() - find a controller
 * @hierarchy: gets its place
 * @controller: its name, which must last
 *
 * Return: Whether it is mounted.
 */
bool snapshot_hierarchy__find(struct snapshot_hierarchy *hierarchy, const char *controller);

/**
 * snapshot_hierarchy__dir() - find a task's cgroup
 * @hierarchy: one that was found
 * @tid: the task, or 0 for this process
 * @dir: gets the directory
 *
 * Return: False if the task is gone.
 */
bool snapshot_hierarchy__dir(const struct snapshot_hierarchy *hierarchy, pid_t tid,
			     char dir[PATH_MAX]);

/**
 * snapshot_hierarchy__up() - go from a cgroup to its parent
 * @hierarchy: the cgroup's
 * @dir: the one, and then the other
 *
 * Return: False at the top.
 */
bool snapshot_hierarchy__up(const struct snapshot_hierarchy *hierarchy, char *dir);

/**
 * snapshot_hierarchy__period() - read the period of a cgroup's CPU quota
 * @cpu: the cpu controller's hierarchy
 * @dir: the cgroup
 *
 * Return: The nanoseconds, or 0 if it has no quota.
 */
u64 snapshot_hierarchy__period(const struct snapshot_hierarchy *cpu, const char *dir);

/* The kernel adds to the last two only when it lets the cgroup run again. */
struct snapshot_cpu_quota {
	u64 period;		/* in nanoseconds; 0 if it has no quota */
	u64 throttled;		/* for how long it has ever been held back, summed over the CPUs */
	u64 nr_throttled;
};

/* These files can hang, as when a cgroup's removal is stuck. Hold no lock. */
struct snapshot_cpu_quota snapshot_hierarchy__quota(const struct snapshot_hierarchy *cpu,
						    const char *dir);

/**
 * snapshot_read_number() - read a number from a file of a cgroup, or of /proc
 * @dir: the directory
 * @name: the file
 * @key: what its line begins with
 * @otherwise: what to return if there is none
 *
 * Return: The number.
 */
u64 snapshot_read_number(const char *dir, const char *name, const char *key, u64 otherwise);

#endif /* __PERF_SNAPSHOT_BASE_CGROUP_H */
