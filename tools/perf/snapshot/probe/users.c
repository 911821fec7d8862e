// SPDX-License-Identifier: GPL-2.0
/* Finding the processes that run a file's code. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>

#include "snapshot/probe/users.h"

/* The device that is shown is not always the one that stat() gives. */
bool snapshot_maps__have_code_of(const char *text, const struct stat *file)
{
	char inode[32];

	scnprintf(inode, sizeof(inode), " %llu ", (unsigned long long)file->st_ino);
	for (const char *at = text; (at = strstr(at, inode)); at++) {
		const char *line = memrchr(text, '\n', at - text) ?: text;

		if (strchr(line, ' ')[3] == 'x')
			return true;
	}
	return false;
}

static int visit(pid_t pid, snapshot_maps_fn *fn, void *arg)
{
	char path[32], *text;
	size_t size;
	int ret;

	scnprintf(path, sizeof(path), "/proc/%d/maps", pid);
	if (!pid || filename__read_str(path, &text, &size))
		return 0;

	ret = size ? fn(arg, pid, text) : 0;
	free(text);
	return ret;
}

int snapshot_maps__for_each(const char *pids, snapshot_maps_fn *fn, void *arg)
{
	DIR *proc = pids ? NULL : opendir("/proc");
	struct dirent *entry;
	int ret = 0;

	for (; !ret && pids; pids = strchr(pids + 1, ','))
		ret = visit(atoi(pids + (*pids == ',')), fn, arg);
	while (!ret && proc && (entry = readdir(proc)))
		ret = visit(atoi(entry->d_name), fn, arg);
	if (proc)
		closedir(proc);
	return ret;
}

struct users {
	const struct stat *file;
	snapshot_maps_fn *fn;
	void *arg;
};

static int if_user(void *arg, pid_t pid, char *maps)
{
	const struct users *users = arg;

	if (!snapshot_maps__have_code_of(maps, users->file))
		return 0;
	return users->fn(users->arg, pid, maps);
}

int snapshot_users__for_each(const struct stat *file, snapshot_maps_fn *fn, void *arg)
{
	return snapshot_maps__for_each(NULL, if_user, &(struct users){ file, fn, arg });
}

static int found(void *arg __maybe_unused, pid_t pid, char *maps __maybe_unused)
{
	return pid;
}

pid_t snapshot_users__find(const struct stat *file, pid_t likely)
{
	return visit(likely, if_user, &(struct users){ .file = file, .fn = found }) ?:
	       snapshot_users__for_each(file, found, NULL);
}

bool snapshot_users__code_path(pid_t pid, const char *line, char *path, size_t size)
{
	unsigned long long start, end;
	char mode[5];

	if (!strchr(line, '/') || sscanf(line, "%llx-%llx %4s", &start, &end, mode) != 3 ||
	    mode[2] != 'x')
		return false;

	scnprintf(path, size, "/proc/%d/map_files/%llx-%llx", pid, start, end);
	return true;
}
