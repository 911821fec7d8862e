// SPDX-License-Identifier: GPL-2.0
/* Finding a task's cgroup. */
#include <ctype.h>
#include <dirent.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "snapshot/base/cgroup.h"

u64 snapshot_read_number(const char *dir, const char *name, const char *key, u64 otherwise)
{
	char text[PATH_MAX + 32];
	u64 value = otherwise;
	FILE *file;

	scnprintf(text, sizeof(text), "%s/%s", dir, name);
	file = fopen(text, "re");
	while (file && fgets(text, sizeof(text), file)) {
		const char *number = strstarts(text, key) ? skip_spaces(text + strlen(key)) : "";

		if (isdigit(*number))
			value = strtoull(number, NULL, 10);
	}
	if (file)
		fclose(file);
	return value;
}

bool snapshot_hierarchy__find(struct snapshot_hierarchy *hierarchy, const char *controller)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char text[2 * PATH_MAX];
	struct mntent entry;

	*hierarchy = (struct snapshot_hierarchy){ .controller = controller };
	/* A controller that is bound to a v1 hierarchy is absent from v2, so v1 wins. */
	while (mounts && !hierarchy->v1 && getmntent_r(mounts, &entry, text, sizeof(text))) {
		hierarchy->v1 = !strcmp(entry.mnt_type, "cgroup") && hasmntopt(&entry, controller);
		if (hierarchy->v1 || (!strcmp(entry.mnt_type, "cgroup2") && !*hierarchy->mount))
			strlcpy(hierarchy->mount, entry.mnt_dir, sizeof(hierarchy->mount));
	}
	if (mounts)
		endmntent(mounts);
	return *hierarchy->mount;
}

/* A line is "ID:CONTROLLERS:PATH". Returns the path, if the line is this hierarchy's. */
static const char *path_in(const struct snapshot_hierarchy *hierarchy, char *line)
{
	char *id = strsep(&line, ":"), *controllers = strsep(&line, ":"), *name;
	bool ours = !hierarchy->v1 && !atoi(id);

	while (hierarchy->v1 && (name = strsep(&controllers, ",")))
		ours |= !strcmp(name, hierarchy->controller);
	return ours ? strsep(&line, "\n") : NULL;
}

bool snapshot_hierarchy__dir(const struct snapshot_hierarchy *hierarchy, pid_t tid,
			     char dir[PATH_MAX])
{
	const char *path = NULL;
	char line[PATH_MAX];
	FILE *cgroups;

	scnprintf(line, sizeof(line), "/proc/%d/cgroup", tid);
	cgroups = fopen(tid ? line : "/proc/self/cgroup", "re");
	while (cgroups && !path && fgets(line, sizeof(line), cgroups))
		path = path_in(hierarchy, line);
	if (cgroups)
		fclose(cgroups);

	/* The task is outside our cgroup namespace. */
	if (tid && path && strstarts(path, "/.."))
		return false;

	/* In a container the mount may begin anywhere above the cgroup, so each tail is tried. */
	for (; path; path = strchrnul(path + 1, '/')) {
		scnprintf(dir, PATH_MAX, "%s%s", hierarchy->mount, strcmp(path, "/") ? path : "");
		if (!*path || !access(dir, F_OK))
			return true;
	}
	return false;
}

bool snapshot_hierarchy__up(const struct snapshot_hierarchy *hierarchy, char *dir)
{
	if (strlen(dir) <= strlen(hierarchy->mount))
		return false;

	*strrchr(dir, '/') = '\0';
	return true;
}

void snapshot_cgroups__walk(char *dir, u64 inode, snapshot_cgroup_fn fn, void *arg)
{
	const size_t len = strlen(dir);
	struct dirent *entry;
	DIR *children;

	fn(arg, dir, inode);
	children = opendir(dir);
	while (children && (entry = readdir(children))) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, "..") || len + strlen(entry->d_name) + 2 > PATH_MAX)
			continue;

		scnprintf(dir + len, PATH_MAX - len, "/%s", entry->d_name);
		snapshot_cgroups__walk(dir, entry->d_ino, fn, arg);
		dir[len] = '\0';
	}
	if (children)
		closedir(children);
}

u64 snapshot_hierarchy__period(const struct snapshot_hierarchy *cpu, const char *dir)
{
	u64 quota = snapshot_read_number(dir, cpu->v1 ? "cpu.cfs_quota_us" : "cpu.max", "", 0);
	char first[24];

	if (!quota)
		return 0;
	if (cpu->v1)
		return snapshot_read_number(dir, "cpu.cfs_period_us", "", 0) * NSEC_PER_USEC;

	/* cpu.max is "QUOTA PERIOD", so the quota serves as the key for the period. */
	scnprintf(first, sizeof(first), "%llu ", (unsigned long long)quota);
	return snapshot_read_number(dir, "cpu.max", first, 0) * NSEC_PER_USEC;
}

struct snapshot_cpu_quota snapshot_hierarchy__quota(const struct snapshot_hierarchy *cpu,
						    const char *dir)
{
	struct snapshot_cpu_quota quota = { .period = snapshot_hierarchy__period(cpu, dir) };

	if (cpu->v1)
		quota.throttled = snapshot_read_number(dir, "cpu.stat", "throttled_time ", 0);
	else
		quota.throttled = snapshot_read_number(dir, "cpu.stat", "throttled_usec ", 0) *
				  NSEC_PER_USEC;
	if (quota.throttled)
		quota.nr_throttled = snapshot_read_number(dir, "cpu.stat", "nr_throttled ", 0);
	return quota;
}
