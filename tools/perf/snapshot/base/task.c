// SPDX-License-Identifier: GPL-2.0
/* What /proc says of a thread. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>

#include "snapshot/base/cgroup.h"
#include "snapshot/base/task.h"

#define STAT_COMM	2

/* Returns the text without its final newline. The caller frees it. */
static char *read_file(u32 tid, const char *name)
{
	char path[64], *text;
	size_t len;

	scnprintf(path, sizeof(path), "/proc/%u/task/%u/%s", tid, tid, name);
	if (filename__read_str(path, &text, &len))
		return NULL;
	if (len) {
		text[len - 1] = '\0';
		return text;
	}
	free(text);
	return NULL;
}

u64 snapshot_task__stat(u32 tid, enum snapshot_stat field)
{
	/* The name may contain spaces and ')', so fields are counted from the last ')'. */
	char *text = read_file(tid, "stat"), *at = text ? strrchr(text, ')') : NULL;
	u64 value;

	for (unsigned int i = STAT_COMM; at && i < field; i++)
		at = strchr(at + 1, ' ');
	value = at ? strtoull(at, NULL, 10) : 0;
	free(text);
	return value;
}

u32 snapshot_task__process(u32 tid)
{
	char dir[32];

	scnprintf(dir, sizeof(dir), "/proc/%u", tid);
	return snapshot_read_number(dir, "status", "Tgid:", tid);
}

char *snapshot_task__comm(u32 tid)
{
	return tid ? read_file(tid, "comm") : strdup("swapper");
}

/* A zombie has no executable, and its task directory has 2 links plus 1 for its only thread. */
bool snapshot_task__has_ended(pid_t pid)
{
	char path[32], byte;
	struct stat st;

	scnprintf(path, sizeof(path), "/proc/%d/exe", pid);
	if (readlink(path, &byte, sizeof(byte)) >= 0 || errno == EACCES)
		return false;

	scnprintf(path, sizeof(path), "/proc/%d/task", pid);
	return stat(path, &st) || st.st_nlink <= 3;
}

struct snapshot_task_counts snapshot_task__counts(void)
{
	FILE *file = fopen("/proc/loadavg", "re");
	struct snapshot_task_counts counts = { };

	if (!file)
		return counts;

	if (fscanf(file, "%*s %*s %*s %u/%u", &counts.runnable, &counts.all) != 2)
		counts = (struct snapshot_task_counts){ };
	fclose(file);
	return counts;
}
