// SPDX-License-Identifier: GPL-2.0
/*
 * A file that was replaced keeps its path in /proc, marked as deleted. One that was moved aside, or
 * that a link has led to, has only a similar name. That is enough in a process that the user has
 * named, if it does not run the present file.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "snapshot/base/fd-path.h"
#include "snapshot/probe/earlier.h"
#include "snapshot/probe/users.h"

#define DELETED	" (deleted)"

struct search {
	char path[PATH_MAX];
	struct stat st;
	void (*fn)(void *arg, int file, const struct stat *st);
	void *arg;
	bool found;
};

static bool was_at(const char *name, const char *path)
{
	return strstarts(name, path) && !strcmp(name + strlen(path), DELETED);
}

/* The length of a file's name without its version, as in "server.old" and "libfoo.so.1.2". */
static size_t stem_of(const char *name)
{
	size_t len = 1;

	while (name[len] && !strchr(". ~", name[len]) &&
	       !(name[len] == '-' && isdigit(name[len + 1])))
		len++;
	return len;
}

static bool is_alike(const char *name, const char *path)
{
	name = strrchr(name, '/');
	path = strrchr(path, '/');
	return stem_of(name) == stem_of(path) && !strncmp(name, path, stem_of(path));
}

/* Returns whether a line of code of the process has a name that @fits. */
static bool search_maps(struct search *search, pid_t pid, const char *maps,
			bool (*fits)(const char *name, const char *path))
{
	char *copy = strdup(maps), *rest = copy, *line, link[96];
	bool found = false;

	while ((line = strsep(&rest, "\n"))) {
		struct stat st;
		int file;

		if (!snapshot_users__code_path(pid, line, link, sizeof(link)) ||
		    !fits(strchr(line, '/'), search->path))
			continue;

		file = open(link, O_PATH | O_CLOEXEC);
		if (file < 0)
			continue;

		if (!fstat(file, &st))
			search->fn(search->arg, file, &st);
		close(file);
		found = true;
	}
	free(copy);
	return found;
}

/* The same path in a container is another file. */
static bool sees_file(const struct search *search, pid_t pid)
{
	char path[PATH_MAX + 32];
	struct stat st;

	scnprintf(path, sizeof(path), "/proc/%d/root%s", pid, search->path);
	return !stat(path, &st) && st.st_dev == search->st.st_dev && st.st_ino == search->st.st_ino;
}

static void search_process(struct search *search, pid_t pid, bool named)
{
	char path[32], inode[32], *maps;
	size_t size;

	scnprintf(path, sizeof(path), "/proc/%d/maps", pid);
	if (!pid || filename__read_str(path, &maps, &size))
		return;

	scnprintf(inode, sizeof(inode), " %llu ", (unsigned long long)search->st.st_ino);
	if (size && strstr(maps, inode))
		search->found = true;
	else if (size && named)
		search->found |= search_maps(search, pid, maps, is_alike);
	else if (size && strstr(maps, DELETED) && sees_file(search, pid))
		search->found |= search_maps(search, pid, maps, was_at);
	free(maps);
}

bool snapshot_earlier_files__for_each(int file, const char *pids,
				      void (*fn)(void *arg, int file, const struct stat *st),
				      void *arg)
{
	struct search search = { .fn = fn, .arg = arg };
	DIR *proc = pids ? NULL : opendir("/proc");
	struct dirent *entry;

	if (fstat(file, &search.st) ||
	    readlink(snapshot_fd_path(file).s, search.path, sizeof(search.path) - 1) < 0)
		strcpy(search.path, "/");

	for (; pids; pids = strchr(pids + 1, ','))
		search_process(&search, atoi(pids + (*pids == ',')), /*named=*/true);
	while (proc && (entry = readdir(proc)))
		search_process(&search, atoi(entry->d_name), /*named=*/false);
	if (proc)
		closedir(proc);
	return search.found;
}
