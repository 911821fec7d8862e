// SPDX-License-Identifier: GPL-2.0
/* The cgroups' paths, and their limits on memory and I/O. */
#include <string.h>
#include <sys/stat.h>
#include <linux/bits.h>
#include <linux/string.h>

#include "snapshot/base/cgroup.h"
#include "snapshot/stall/inspect/inspect.h"

#define BUDGET_MS	400

/* The first version writes "no limit" as a number near 2^63. */
#define NO_LIMIT	BIT_ULL(62)

struct visit {
	struct inspection *inspection;
	struct snapshot_hierarchy hierarchy;
};

static u32 add_path(const struct visit *visit, const char *dir)
{
	dir += strlen(visit->hierarchy.mount);
	return inspection__add_text(visit->inspection, *dir ? dir : "/");
}

static void add_cgroup(void *arg, char *dir, u64 inode)
{
	const struct visit *visit = arg;
	const struct snapshot_cgroup row = { inode, add_path(visit, dir) };

	inspection__add(visit->inspection, SNAPSHOT_TABLE_CGROUPS, &row, sizeof(row));
}

static void add_memory_limit(void *arg, char *dir, u64 inode __maybe_unused)
{
	static const char *const names[2][3] = {
		{ "memory.high", "memory.max" }, { "memory.limit_in_bytes" },
	};
	struct snapshot_limit row = { SNAPSHOT_LIMIT_MEMORY, .bytes = NO_LIMIT };
	const struct visit *visit = arg;
	const char *lowest = NULL;

	for (const char *const *name = names[visit->hierarchy.v1]; *name; name++) {
		const u64 bytes = inspection__has_used(BUDGET_MS) ? NO_LIMIT :
				  snapshot_read_number(dir, *name, "", NO_LIMIT);

		lowest = bytes < row.bytes ? *name : lowest;
		row.bytes = min(row.bytes, bytes);
	}
	if (!lowest)
		return;

	row.path = add_path(visit, dir);
	row.setting = inspection__add_text(visit->inspection, lowest);
	inspection__add(visit->inspection, SNAPSHOT_TABLE_LIMITS, &row, sizeof(row));
}

/* A line is "MAJOR:MINOR VALUE...", of which those that say "max" are no limits. */
static void add_io_line(const struct visit *visit, const char *dir, const char *name, char *line)
{
	struct snapshot_limit row = { .kind = SNAPSHOT_LIMIT_IO };
	unsigned int major, minor;
	char setting[256], *word;
	size_t len;

	if (sscanf(strsep(&line, " "), "%u:%u", &major, &minor) != 2)
		return;

	len = scnprintf(setting, sizeof(setting), "%s", name);
	while ((word = strsep(&line, " "))) {
		if (!strstr(word, "=max"))
			len += scnprintf(setting + len, sizeof(setting) - len, " %s", word);
	}
	row.dev = major << SNAPSHOT_MINOR_BITS | minor;
	row.path = add_path(visit, dir);
	row.setting = inspection__add_text(visit->inspection, setting);
	inspection__add(visit->inspection, SNAPSHOT_TABLE_LIMITS, &row, sizeof(row));
}

static void add_io_limits(void *arg, char *dir, u64 inode __maybe_unused)
{
	static const char *const names[2][5] = {
		{ "io.max" },
		{
			"blkio.throttle.read_bps_device", "blkio.throttle.write_bps_device",
			"blkio.throttle.read_iops_device", "blkio.throttle.write_iops_device",
		},
	};
	const struct visit *visit = arg;

	for (const char *const *name = names[visit->hierarchy.v1]; *name; name++) {
		char text[4096], *rest = text, *line;

		if (inspection__has_used(BUDGET_MS) ||
		    !inspection__read(text, sizeof(text), "%s/%s", dir, *name))
			continue;

		while ((line = strsep(&rest, "\n")))
			add_io_line(visit, dir, *name, line);
	}
}

/* For one process, its own cgroup and those above it are enough. */
static void visit_cgroups(struct inspection *inspection, const char *controller,
			  snapshot_cgroup_fn fn)
{
	struct visit visit = { .inspection = inspection };
	char dir[PATH_MAX];
	struct stat st;
	bool more;

	if (!snapshot_hierarchy__find(&visit.hierarchy, controller))
		return;

	strlcpy(dir, visit.hierarchy.mount, sizeof(dir));
	if (!inspection->only && !stat(dir, &st))
		snapshot_cgroups__walk(dir, st.st_ino, fn, &visit);

	more = inspection->only && snapshot_hierarchy__dir(&visit.hierarchy, inspection->only, dir);
	for (; more && !stat(dir, &st); more = snapshot_hierarchy__up(&visit.hierarchy, dir))
		fn(&visit, dir, st.st_ino);
}

void inspection__cgroups(struct inspection *inspection)
{
	visit_cgroups(inspection, "unified", add_cgroup);
	visit_cgroups(inspection, "memory", add_memory_limit);
	visit_cgroups(inspection, "blkio", add_io_limits);
}
