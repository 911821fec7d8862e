// SPDX-License-Identifier: GPL-2.0
/* Starting the workload, and noticing the end of it or of a task that was attached to. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <api/fs/fs.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/target.h"
#include "snapshot/base/thread.h"
#include "snapshot/record/target.h"

#ifndef __NR_pidfd_open
#define __NR_pidfd_open	434
#endif

/* Never called: passing it makes the child report by SIGUSR1, which is read from a signalfd. */
static void exec_failed(int signo __maybe_unused, siginfo_t *info __maybe_unused,
			void *context __maybe_unused)
{
}

static int watch(struct snapshot_target *target, pid_t pid, bool process)
{
	struct epoll_event event = { .events = EPOLLIN };
	struct snapshot_watched *watched;

	for (unsigned int i = 0; i < target->nr_watched; i++) {
		if (target->watched[i].pid == pid)
			return 0;
	}

	watched = reallocarray(target->watched, target->nr_watched + 1, sizeof(*watched));
	if (!watched)
		return -ENOMEM;

	target->watched = watched;
	target->attached = true;
	watched += target->nr_watched++;
	watched->pid = pid;
	watched->pidfd = process ? syscall(__NR_pidfd_open, pid, 0) : -1;
	if (watched->pidfd >= 0)
		epoll_ctl(target->poll_fd, EPOLL_CTL_ADD, watched->pidfd, &event);
	return 0;
}

int snapshot_target__init(struct snapshot_target *target, struct evlist *evlist,
			  struct target *spec, const char **argv)
{
	const char *list = spec->pid ?: spec->tid;
	int err = 0;

	*target = (struct snapshot_target){ .evlist = evlist, .command = argv[0] };
	target->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (target->poll_fd < 0)
		return -errno;

	for (; list && !err; list = strchr(list, ',')) {
		list += *list == ',';
		if (atoi(list) > 0)
			err = watch(target, atoi(list), spec->pid);
	}
	if (err || !argv[0])
		return err;

	if (evlist__prepare_workload(evlist, spec, argv, false, exec_failed) < 0)
		return -ECHILD;

	target->workload = evlist__workload_pid(evlist);
	return 0;
}

void snapshot_target__start(struct snapshot_target *target)
{
	if (target->workload)
		evlist__start_workload(target->evlist);
	target->started = true;
}

void snapshot_target__exit(struct snapshot_target *target)
{
	if (!target->evlist)
		return;

	if (target->workload && !target->started) {
		/* A workload that reads end of file here exits without running the command. */
		close(evlist__workload_cork_fd(target->evlist));
		waitpid(target->workload, NULL, 0);
	}
	for (unsigned int i = 0; i < target->nr_watched; i++) {
		if (target->watched[i].pidfd >= 0)
			close(target->watched[i].pidfd);
	}
	zfree(&target->watched);
	if (target->poll_fd >= 0)
		close(target->poll_fd);
}

void snapshot_target__signal(struct snapshot_target *target, const struct signalfd_siginfo *info)
{
	if (!target->workload || target->reaped)
		return;

	if (info->ssi_signo == SIGUSR1 && info->ssi_code == SI_QUEUE &&
	    info->ssi_pid == (u32)target->workload)
		target->exec_errno = info->ssi_int;
	if (info->ssi_signo == SIGCHLD)
		target->reaped = waitpid(target->workload, &target->status, WNOHANG) > 0;
}

static bool is_dead(const struct snapshot_watched *watched)
{
	struct pollfd pollfd = { .fd = watched->pidfd, .events = POLLIN };
	char path[32], *text, *state;
	size_t len;
	bool dead;
	int err;

	if (watched->pidfd >= 0)
		return snapshot_poll(&pollfd, 1, 0) > 0;

	scnprintf(path, sizeof(path), "/proc/%d/stat", watched->pid);
	err = filename__read_str(path, &text, &len);
	if (err)
		return err == -ENOENT || err == -ESRCH;

	/* The task's name may contain ')', so the state follows the last one. */
	state = strrchr(text, ')');
	dead = !state || state[2] == 'Z' || state[2] == 'X';
	free(text);
	return dead;
}

pid_t snapshot_target__next_dead(struct snapshot_target *target)
{
	for (unsigned int i = 0; i < target->nr_watched; i++) {
		struct snapshot_watched watched = target->watched[i];

		if (!is_dead(&watched))
			continue;

		if (watched.pidfd >= 0)
			close(watched.pidfd);
		target->watched[i] = target->watched[--target->nr_watched];
		return watched.pid;
	}
	return 0;
}
