/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tasks whose end matters: the workload, and those given to -p or -t. For the main
 * thread only.
 */
#ifndef __PERF_SNAPSHOT_RECORD_TARGET_H
#define __PERF_SNAPSHOT_RECORD_TARGET_H

#include <stdbool.h>
#include <sys/types.h>

struct evlist;
struct signalfd_siginfo;
struct target;

/**
 * struct snapshot_target - The workload and the tasks that were attached to
 * @evlist: knows the workload
 * @command: its name
 * @workload: 0 if there is none
 * @started: the workload has been allowed to exec
 * @reaped: the workload has ended
 * @status: as waitpid() gave it
 * @exec_errno: why it could not be run, or 0
 * @watched: the tasks that were attached to
 * @nr_watched: how many of them are alive
 * @attached: @watched has had an entry
 * @poll_fd: readable once one has died
 */
struct snapshot_target {
	struct evlist *evlist;
	const char *command;
	pid_t workload;
	bool started, reaped;
	int status;
	int exec_errno;

	struct snapshot_watched {
		pid_t pid;
		int pidfd;	/* -1 for a thread, or on a kernel without them */
	} *watched;
	unsigned int nr_watched;
	bool attached;
	int poll_fd;
};

/*
 * Fork any workload, which then waits for snapshot_target__start(), and watch the tasks that -p or
 * -t gave. There must be no other thread yet.
 */
int snapshot_target__init(struct snapshot_target *target, struct evlist *evlist,
			  struct target *spec, const char **argv);

/* Stop watching. A workload that was never started is ended here; one that was is the caller's. */
void snapshot_target__exit(struct snapshot_target *target);

void snapshot_target__start(struct snapshot_target *target);

/* Act on a signal that may be about the workload. */
void snapshot_target__signal(struct snapshot_target *target, const struct signalfd_siginfo *info);

/* A task that was attached to and has died, each only once; or 0. */
pid_t snapshot_target__next_dead(struct snapshot_target *target);

static inline bool snapshot_target__ended(const struct snapshot_target *target)
{
	return target->reaped || (target->attached && !target->nr_watched);
}

#endif /* __PERF_SNAPSHOT_RECORD_TARGET_H */
