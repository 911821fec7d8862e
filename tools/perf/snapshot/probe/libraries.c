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
#include <subcmd/run-command.h>

#include "snapshot/base/fd-path.h"
#include "snapshot/elf/executable.h"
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

/* ldd runs none of the file's code. Its lines are "[NAME => ]PATH (ADDRESS)". */
static int ask_loader(struct search *search, int fd)
{
	char path[PATH_MAX], *line = NULL;
	const char *argv[3] = { "ldd", path, NULL };
	struct child_process ldd = { .argv = argv, .out = -1, .no_stdin = 1, .no_stderr = 1 };
	FILE *output;
	size_t size;
	int err = 0;

	if (!realpath(snapshot_fd_path(fd).s, path) || start_command(&ldd))
		return 0;

	output = fdopen(ldd.out, "r");
	while (!err && output && getline(&line, &size, output) > 0) {
		char *library = strchr(line, '/'), *address = strrchr(line, '(');

		if (!library || !address || address < library)
			continue;

		address[-1] = '\0';
		err = offer(search, library, library);
	}
	free(line);
	if (output)
		fclose(output);
	finish_command(&ldd);
	return err;
}

/* Offer all the other code of a process that runs the file's. */
static int search_process(void *search, pid_t pid, char *maps)
{
	char *line, path[96];
	int err = 0;

	while (!err && (line = strsep(&maps, "\n"))) {
		unsigned long long start, end;
		char mode[5];

		if (!strchr(line, '/') || sscanf(line, "%llx-%llx %4s", &start, &end, mode) != 3 ||
		    mode[2] != 'x')
			continue;

		scnprintf(path, sizeof(path), "/proc/%d/map_files/%llx-%llx", pid, start, end);
		err = offer(search, line, path);
	}
	return err;
}

int snapshot_libraries__for_each(const struct snapshot_executable *exe,
				 const char *const *prefixes,
				 int (*fn)(void *arg, const char *path), void *arg)
{
	struct search search = { prefixes, fn, arg, .nr_seen = 1 };

	fstat(exe->fd, &search.seen[0]);
	return ask_loader(&search, exe->fd) ?:
	       snapshot_users__for_each(&search.seen[0], search_process, &search);
}
