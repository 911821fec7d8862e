// SPDX-License-Identifier: GPL-2.0
/*
 * The libraries beside a file are those that the loader would give it now, and
 * those of the processes that have it mapped. The latter may be older, or in a
 * container.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "snapshot/base/fd-path.h"
#include "snapshot/elf/executable.h"
#include "snapshot/elf/needed.h"
#include "snapshot/probe/libraries.h"
#include "snapshot/probe/users.h"

struct search {
	const char *const *prefixes;
	int (*fn)(void *arg, const char *path);
	void *arg;
	struct stat seen[SNAPSHOT_LIBRARIES_MAX];	/* the file itself is the first */
	unsigned int nr_seen;
};

/* The library called @name can be opened as @path. */
static int offer(struct search *search, const char *name, const char *path)
{
	const char *const *prefix = search->prefixes;
	struct stat *st = &search->seen[search->nr_seen];

	while (*prefix && !strstarts(strrchr(name, '/') + 1, *prefix))
		prefix++;
	if (!*prefix || search->nr_seen == SNAPSHOT_LIBRARIES_MAX || stat(path, st))
		return 0;

	for (const struct stat *seen = search->seen; seen < st; seen++) {
		if (seen->st_dev == st->st_dev && seen->st_ino == st->st_ino)
			return 0;
	}
	search->nr_seen++;
	return search->fn(search->arg, path);
}

static int offer_needed(void *search, const char *path)
{
	return offer(search, path, path);
}

/* Offer all the other code of a process that runs the file's. */
static int search_process(void *search, pid_t pid, char *maps)
{
	char *line, path[96];
	int err = 0;

	while (!err && (line = strsep(&maps, "\n"))) {
		if (snapshot_users__code_path(pid, line, path, sizeof(path)))
			err = offer(search, line, path);
	}
	return err;
}

int snapshot_libraries__for_each(const struct snapshot_executable *exe,
				 const char *const *prefixes,
				 int (*fn)(void *arg, const char *path), void *arg)
{
	struct search search = { prefixes, fn, arg, .nr_seen = 1 };
	char path[PATH_MAX];
	int err = 0;

	fstat(exe->fd, &search.seen[0]);
	if (realpath(snapshot_fd_path(exe->fd).s, path))
		err = snapshot_needed__for_each(path, offer_needed, &search);
	return err ?: snapshot_users__for_each(&search.seen[0], search_process, &search);
}
