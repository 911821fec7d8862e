/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a task's cgroup, in a v1 hierarchy or in v2. Any thread may call these. */
#ifndef __PERF_SNAPSHOT_BASE_CGROUP_H
#define __PERF_SNAPSHOT_BASE_CGROUP_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

/* Where one controller is. */
struct snapshot_hierarchy {
	const char *controller;
	bool v1;		/* the controller is in a cgroup v1 hierarchy */
	char mount[PATH_MAX];	/* where the hierarchy is mounted */
};

/* Returns whether the controller is mounted. Its name must outlive @hierarchy. */
bool snapshot_hierarchy__find(struct snapshot_hierarchy *hierarchy, const char *controller);

/* The cgroup of @tid, or with 0 of this process. Returns false if the task is gone. */
bool snapshot_hierarchy__dir(const struct snapshot_hierarchy *hierarchy, pid_t tid,
			     char dir[PATH_MAX]);

/* Change @dir to its parent. Returns false at the top. */
bool snapshot_hierarchy__up(const struct snapshot_hierarchy *hierarchy, char *dir);

typedef void (*snapshot_cgroup_fn)(void *arg, char *dir, u64 inode);

/* Call @fn for the cgroup in @dir, which has room for PATH_MAX, and for each below it. */
void snapshot_cgroups__walk(char *dir, u64 inode, snapshot_cgroup_fn fn, void *arg);

/* The period of a cgroup's CPU quota in nanoseconds, or 0 if it has none. */
u64 snapshot_hierarchy__period(const struct snapshot_hierarchy *cpu, const char *dir);

/* The kernel adds to @throttled and @nr_throttled only when it lets the cgroup run again. */
struct snapshot_cpu_quota {
	u64 period;		/* in nanoseconds; 0 if it has no quota */
	u64 throttled;		/* for how long it has ever been held back, summed over the CPUs */
	u64 nr_throttled;
};

/* These files can hang, as when a cgroup's removal is stuck. Hold no lock. */
struct snapshot_cpu_quota snapshot_hierarchy__quota(const struct snapshot_hierarchy *cpu,
						    const char *dir);

/* Read the number after @key, at the start of a line in a file of a cgroup or of /proc. */
u64 snapshot_read_number(const char *dir, const char *name, const char *key, u64 otherwise);

#endif /* __PERF_SNAPSHOT_BASE_CGROUP_H */
