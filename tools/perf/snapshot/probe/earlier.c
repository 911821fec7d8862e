// SPDX-License-Identifier: GPL-2.0
/*
 * A file that was replaced keeps its path in /proc, marked as deleted. One that was moved aside, or
 * that a link has led to, has only a similar name. That is enough in a process that the user has
 * named, if it does not run the present file.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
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
	bool named;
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
static bool search_maps(struct search *search, pid_t pid, char *maps,
			bool (*fits)(const char *name, const char *path))
{
	char *line, link[96];
	bool found = false;

	while ((line = strsep(&maps, "\n"))) {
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

static int search_process(void *arg, pid_t pid, char *maps)
{
	struct search *search = arg;

	if (snapshot_maps__have_code_of(maps, &search->st))
		search->found = true;
	else if (search->named)
		search->found |= search_maps(search, pid, maps, is_alike);
	else if (strstr(maps, DELETED) && sees_file(search, pid))
		search->found |= search_maps(search, pid, maps, was_at);
	return 0;
}

bool snapshot_earlier_files__for_each(int file, const char *pids,
				      void (*fn)(void *arg, int file, const struct stat *st),
				      void *arg)
{
	struct search search = { .fn = fn, .arg = arg, .named = pids };

	if (fstat(file, &search.st) ||
	    readlink(snapshot_fd_path(file).s, search.path, sizeof(search.path) - 1) < 0)
		strcpy(search.path, "/");

	snapshot_maps__for_each(pids, search_process, &search);
	return search.found;
}
