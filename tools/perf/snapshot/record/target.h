/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_RECORD_TARGET_H
#define __PERF_SNAPSHOT_RECORD_TARGET_H

#include <stdbool.h>
#include <sys/types.h>

struct evlist;
struct signalfd_siginfo;
struct target;

/* The tasks whose end matters: the workload, and those given to -p or -t. */
struct snapshot_target {
	struct evlist *evlist;
	const char *command;
	pid_t workload;		/* 0 if there is none */
	bool started, reaped;
	int status;		/* as waitpid() gave it */
	int exec_errno;

	struct snapshot_watched {
		pid_t pid;
		int pidfd;	/* -1 for a thread, or on a kernel without them */
	} *watched;
	unsigned int nr_watched;	/* that are alive */
	bool attached;			/* there were some */
	int poll_fd;			/* readable once one has died */
};

int snapshot_target__init(struct snapshot_target *target, struct evlist *evlist,
			  struct target *spec, const char **argv);
void snapshot_target__exit(struct snapshot_target *target);

void snapshot_target__start(struct snapshot_target *target);
void snapshot_target__signal(struct snapshot_target *target, const struct signalfd_siginfo *info);
pid_t snapshot_target__next_dead(struct snapshot_target *target);

static inline bool snapshot_target__ended(const struct snapshot_target *target)
{
	return target->reaped || (target->attached && !target->nr_watched);
}

#endif /* __PERF_SNAPSHOT_RECORD_TARGET_H */
