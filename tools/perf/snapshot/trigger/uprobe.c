// SPDX-License-Identifier: GPL-2.0
/*
 * Temporary uprobes.
 *
 * They are made through tracefs. One from the uprobe PMU would need no cleaning
 * up, but cannot be inherited: the kernel looks for the file's name in the
 * memory of whichever task forks. So a janitor process removes ours once we are
 * gone, however that came about, and the next recorder sweeps up after one that
 * was killed together with its janitor.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <api/fs/tracing_path.h>
#include <linux/ctype.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "snapshot/trigger/lease.h"
#include "snapshot/trigger/uprobe.h"

/* The group is this, then the pid namespace and the pid of its owner. */
#define GROUP_PREFIX	"snapshot_"

static struct {
	pid_t pid;
	int fd;		/* it gets to work when this is closed */
	unsigned int nr_probes;
} janitor = { .fd = -1 };

/* A path, a colon and a name. "cpu/config=1/:u" has no path before its first slash. */
bool snapshot_uprobe__names_function(const char *text)
{
	const char *colon = strchr(text, ':'), *slash = strchr(text, '/');

	return colon && slash && slash < colon && colon[-1] != '/' &&
	       !memchr(text, '=', colon - text);
}

static int open_uprobe_events(int flags)
{
	char *path = get_tracing_file("uprobe_events");
	int fd = path ? open(path, flags | O_CLOEXEC) : -1;

	put_tracing_file(path);
	return fd;
}

static int command(const char *line)
{
	int fd = open_uprobe_events(O_WRONLY | O_APPEND);
	int err = fd < 0 || write(fd, line, strlen(line)) < 0 ? -errno : 0;

	if (fd >= 0)
		close(fd);
	return err;
}

static int group_prefix(char *buf, size_t size)
{
	struct stat st = { };

	stat("/proc/self/ns/pid", &st);
	return scnprintf(buf, size, GROUP_PREFIX "%x_", (unsigned int)st.st_ino);
}

/* Remove the probes of @owner and of the dead. Returns whether one of @owner's is left. */
static bool sweep(pid_t owner)
{
	int fd = open_uprobe_events(O_RDONLY);
	FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
	char prefix[32], *line = NULL;
	int len = group_prefix(prefix, sizeof(prefix));
	bool left = false;
	size_t size;

	/* A line is "p:GROUP/EVENT PATH:OFFSET". Removing one shifts those after it. */
	while (list && getline(&line, &size, list) > 0) {
		pid_t pid;

		if (!line[0] || line[1] != ':' || strncmp(line + 2, prefix, len))
			continue;

		pid = atoi(line + 2 + len);
		if (pid != owner && (!kill(pid, 0) || errno != ESRCH))
			continue;

		line[0] = '-';
		line[strcspn(line, " ")] = '\0';
		if (command(line))
			left |= pid == owner;
		else
			rewind(list);
	}
	free(line);
	if (list)
		fclose(list);
	return left;
}

static void __noreturn run_janitor(pid_t owner, int fd)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "perf-janitor");
	dup2(fd, STDIN_FILENO);
	for (fd = STDIN_FILENO + 1; fd < 1024; fd++)
		close(fd);

	if (read(STDIN_FILENO, &byte, 1) < 0)
		_exit(1);

	/* A probe is busy until the events of a killed recorder have been released. */
	for (int tries = 0; sweep(owner) && tries < 600; tries++)
		poll(NULL, 0, 100);
	_exit(0);
}

static int start_janitor(void)
{
	pid_t owner = getpid();
	int fds[2];

	if (janitor.fd >= 0)
		return 0;

	sweep(owner);
	if (pipe2(fds, O_CLOEXEC))
		return -errno;

	janitor.pid = fork();
	if (!janitor.pid)
		run_janitor(owner, fds[0]);

	close(fds[0]);
	janitor.fd = fds[1];
	return janitor.pid < 0 ? -errno : 0;
}

void snapshot_uprobes__remove(void)
{
	if (janitor.fd < 0)
		return;

	sweep(getpid());
	snapshot_leases__release(/*all=*/true);
	close(janitor.fd);
	janitor.fd = -1;
	if (janitor.pid > 0)
		waitpid(janitor.pid, NULL, 0);
}

void snapshot_uprobe__name(const char *hint, char event[SNAPSHOT_UPROBE_NAME])
{
	int len = group_prefix(event, SNAPSHOT_UPROBE_NAME);

	len += scnprintf(event + len, SNAPSHOT_UPROBE_NAME - len, "%d:", getpid());
	scnprintf(event + len, SNAPSHOT_UPROBE_NAME - len, "%s%.32s_%u", isdigit(*hint) ? "_" : "",
		  hint, janitor.nr_probes++);
	for (char *c = event + len; *c; c++)
		*c = isalnum(*c) ? *c : '_';
}

int snapshot_uprobe__add(const char *event, int file, u64 offset, const char *fields)
{
	char line[512];
	int err;

	/* By descriptor, since tracefs has no way to quote a space in a path. */
	scnprintf(line, sizeof(line), "p:%s /proc/%d/fd/%d:%#llx %s\n", event, getpid(), file,
		  (unsigned long long)offset, fields);
	*strchr(line + 2, ':') = '/';

	/* Two ways may lead to the same probe. */
	err = start_janitor() ?: command(line);
	if (!err || err == -EEXIST)
		return snapshot_leases__take(file, event);

	pr_err("--snapshot-on: cannot probe a function: %s; it takes root, tracefs and CONFIG_UPROBE_EVENTS%s\n",
	       strerror(-err), *fields ? ", and timing one takes Linux 5.4" : "");
	return err;
}
