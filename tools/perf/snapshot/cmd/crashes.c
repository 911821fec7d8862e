// SPDX-License-Identifier: GPL-2.0
/* A history ends some seconds before a crash, and begins again with the next boot. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <sys/wait.h>

#include "util/debug.h"
#include "util/path.h"
#include "snapshot/base/array.h"
#include "snapshot/file/info.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/crashes.h"
#include "snapshot/cmd/history.h"

/* Whoever asks about a time this shortly before a crash means the crash. */
#define LEAD_NS		(15ULL * NSEC_PER_SEC)

#define VERDICT_SECONDS	30

void snapshot_crashes__list(struct strbuf *crashes, const struct snapshot_chunk_dir *history)
{
	const struct dirent *entry;
	char dir[PATH_MAX];
	DIR *entries;

	path__join(dir, sizeof(dir), history->dir, "..");
	entries = opendir(dir);
	while (entries && (entry = readdir(entries))) {
		struct snapshot_crash crash;
		struct snapshot_head head;
		char path[PATH_MAX];
		int fd;

		if (!strstarts(entry->d_name, SNAPSHOT_CRASH_NAME "."))
			continue;

		path__join(path, sizeof(path), dir, entry->d_name);
		fd = realpath(path, crash.path) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) :
						  -1;
		if (fd < 0)
			continue;

		if (snapshot_info__read_head(fd, &head) && head.cause == SNAPSHOT_CAUSE_RECOVERED) {
			crash.time = head.wall_time;
			strbuf_add(crashes, &crash, sizeof(crash));
		}
		close(fd);
	}
	if (entries)
		closedir(entries);
}

/* Returns when the history goes on after @time. */
static u64 resumed_after(const struct snapshot_chunk_dir *history, u64 time)
{
	const struct snapshot_chunk *chunk;
	u64 resumed = UINT64_MAX;

	snapshot_array__for_each(&history->chunks, chunk) {
		if (chunk->from > time)
			resumed = min(resumed, chunk->from);
	}
	return resumed;
}

bool snapshot_crash__find(struct snapshot_crash *crash, const struct snapshot_chunk_dir *history,
			  u64 from, u64 to)
{
	const struct snapshot_crash *each;
	struct strbuf crashes = { };

	crash->time = 0;
	snapshot_crashes__list(&crashes, history);
	snapshot_array__for_each(&crashes, each) {
		if (each->time > crash->time && to + LEAD_NS > each->time &&
		    (from < each->time || to <= resumed_after(history, each->time)))
			*crash = *each;
	}
	strbuf_release(&crashes);
	return crash->time;
}

void snapshot_crash__print_verdict(const char *path)
{
	const char *argv[4] = { "why", "--", path };
	int status;
	pid_t pid;

	fflush(stdout);
	pid = fork();
	if (pid > 0 && waitpid(pid, &status, 0) > 0 && WIFSIGNALED(status))
		pr_warning("There is no verdict, since 'perf snapshot why' has %s.\n",
			   WTERMSIG(status) == SIGALRM ? "timed out" : "crashed");
	if (pid)
		return;

	/* Standard output has only the path, for scripts. */
	alarm(VERDICT_SECONDS);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	cmd_snapshot_why(ARRAY_SIZE(argv) - 1, argv);
	fflush(stdout);
	_exit(0);
}
