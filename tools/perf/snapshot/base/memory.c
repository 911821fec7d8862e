// SPDX-License-Identifier: GPL-2.0
/* Reading the limits on memory. */
#include <malloc.h>
#include <stdint.h>
#include <unistd.h>
#include <sys/resource.h>
#include <linux/kernel.h>

#include "snapshot/base/cgroup.h"
#include "snapshot/base/memory.h"

static const struct files {
	const char *limits[2], *usage, *caches[2];
} v1 = {
	{ "memory.limit_in_bytes" }, "memory.usage_in_bytes",
	{ "total_inactive_file ", "total_active_file " },
}, v2 = {
	{ "memory.max", "memory.high" }, "memory.current", { "inactive_file ", "active_file " },
};

static void apply_cgroup(struct snapshot_memory *memory, const char *dir, const struct files *files)
{
	u64 limit = UINT64_MAX, used;

	for (unsigned int i = 0; i < ARRAY_SIZE(files->limits) && files->limits[i]; i++)
		limit = min(limit, snapshot_read_number(dir, files->limits[i], "", UINT64_MAX));
	if (limit >= memory->ram)
		return;

	used = snapshot_read_number(dir, files->usage, "", 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(files->caches); i++)
		used -= min(used, snapshot_read_number(dir, "memory.stat", files->caches[i], 0));
	memory->limit = min(memory->limit, limit);
	memory->available = min(memory->available, used < limit ? limit - used : 0);
}

struct snapshot_memory snapshot_memory(void)
{
	u64 ram = (u64)sysconf(_SC_PHYS_PAGES) * getpagesize();
	u64 available = snapshot_read_number("/proc", "meminfo", "MemAvailable:", ram >> 10) << 10;
	struct snapshot_memory memory = { ram, ram, available };
	struct snapshot_hierarchy hierarchy;
	char dir[PATH_MAX];

	if (!snapshot_hierarchy__find(&hierarchy, "memory") ||
	    !snapshot_hierarchy__dir(&hierarchy, 0, dir))
		return memory;

	do {
		apply_cgroup(&memory, dir, hierarchy.v1 ? &v1 : &v2);
	} while (snapshot_hierarchy__up(&hierarchy, dir));
	return memory;
}

u64 snapshot_memory__own(void)
{
	return snapshot_read_number("/proc/self", "status", "RssAnon:", 0) << 10;
}

void snapshot_memory__trim(void)
{
#ifdef M_TRIM_THRESHOLD
	malloc_trim(0);
#endif
}

/* This is in KiB so that it fits a word, which 32-bit machines too can access atomically. */
static unsigned long scratch;

void snapshot_scratch__set(u64 bytes)
{
	__atomic_store_n(&scratch, bytes >> 10, __ATOMIC_RELAXED);
}

u64 snapshot_scratch(enum snapshot_scratch_share share)
{
	return ((u64)__atomic_load_n(&scratch, __ATOMIC_RELAXED) << 10) / 8 * share;
}

void snapshot_memory__limit(pid_t pid __maybe_unused, u64 bytes __maybe_unused)
{
	/* A sanitizer maps terabytes of its own. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
	const struct rlimit limit = { bytes, bytes };

	prlimit(pid, RLIMIT_DATA, &limit, NULL);
#endif
}
