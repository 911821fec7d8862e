// SPDX-License-Identifier: GPL-2.0
/* Reading the limits on memory. */
#include <ctype.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "snapshot/base/memory.h"

static const struct files {
	const char *limits[2], *usage, *caches[2];
} v1 = {
	{ "memory.limit_in_bytes" }, "memory.usage_in_bytes",
	{ "total_inactive_file ", "total_active_file " },
}, v2 = {
	{ "memory.max", "memory.high" }, "memory.current", { "inactive_file ", "active_file " },
};

/* The number after @key at the start of a line. */
static u64 read_number(const char *dir, const char *name, const char *key, u64 otherwise)
{
	char text[PATH_MAX + 32];
	u64 value = otherwise;
	FILE *file;

	scnprintf(text, sizeof(text), "%s/%s", dir, name);
	file = fopen(text, "re");
	while (file && fgets(text, sizeof(text), file)) {
		if (!strncmp(text, key, strlen(key)) && isdigit(*skip_spaces(text + strlen(key))))
			value = strtoull(text + strlen(key), NULL, 10);
	}
	if (file)
		fclose(file);
	return value;
}

static void apply_cgroup(struct snapshot_memory *memory, const char *dir, const struct files *files)
{
	u64 limit = UINT64_MAX, used;

	for (unsigned int i = 0; i < ARRAY_SIZE(files->limits) && files->limits[i]; i++)
		limit = min(limit, read_number(dir, files->limits[i], "", UINT64_MAX));
	if (limit >= memory->ram)
		return;

	used = read_number(dir, files->usage, "", 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(files->caches); i++)
		used -= min(used, read_number(dir, "memory.stat", files->caches[i], 0));
	memory->limit = min(memory->limit, limit);
	memory->available = min(memory->available, used < limit ? limit - used : 0);
}

/*
 * In a container the mount may begin anywhere above the cgroup. So each tail of its path
 * is tried, and the longest that exists is it.
 */
static void apply_path(struct snapshot_memory *memory, const char *mount, const char *path,
		       const struct files *files)
{
	char dir[PATH_MAX];

	for (; ; path = strchrnul(path + 1, '/')) {
		scnprintf(dir, sizeof(dir), "%s%s", mount, path);
		if (!*path || !access(dir, F_OK))
			break;
	}
	for (; strlen(dir) >= strlen(mount); *strrchr(dir, '/') = '\0')
		apply_cgroup(memory, dir, files);
}

static void apply_hierarchy(struct snapshot_memory *memory, const char *path,
			    const struct files *files)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent entry;
	char text[2 * PATH_MAX];

	while (mounts && getmntent_r(mounts, &entry, text, sizeof(text))) {
		if (files == &v2 ? !strcmp(entry.mnt_type, "cgroup2") :
		    !strcmp(entry.mnt_type, "cgroup") && hasmntopt(&entry, "memory")) {
			apply_path(memory, entry.mnt_dir, path, files);
			break;
		}
	}
	if (mounts)
		endmntent(mounts);
}

struct snapshot_memory snapshot_memory(void)
{
	u64 ram = (u64)sysconf(_SC_PHYS_PAGES) * getpagesize();
	struct snapshot_memory memory = {
		ram, ram, read_number("/proc", "meminfo", "MemAvailable:", ram >> 10) << 10,
	};
	FILE *cgroups = fopen("/proc/self/cgroup", "re");
	char line[PATH_MAX];

	/* A line is "ID:CONTROLLERS:PATH". */
	while (cgroups && fgets(line, sizeof(line), cgroups)) {
		char *rest = line, *id = strsep(&rest, ":"), *controllers = strsep(&rest, ":");
		char *path = strsep(&rest, "\n");

		if (path && (!atoi(id) || strstr(controllers, "memory")))
			apply_hierarchy(&memory, path, atoi(id) ? &v1 : &v2);
	}
	if (cgroups)
		fclose(cgroups);
	return memory;
}

u64 snapshot_memory__own(void)
{
	return read_number("/proc/self", "status", "RssAnon:", 0) << 10;
}
