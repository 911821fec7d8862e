/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Running perf snapshot why and --snapshot-exec on one file at a time, without waiting for
 * them. For the writer only, unless a function says otherwise.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_EXEC_H
#define __PERF_SNAPSHOT_OUTPUT_EXEC_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/list.h>
#include <linux/types.h>

struct snapshot_options;
struct snapshot_registry;

/* The command, and the files that are due. */
struct snapshot_exec {
	const struct snapshot_options *options;
	struct snapshot_registry *registry;	/* whose cache must be idle first */
	u64 idle_bytes;	/* of the budget, which only the capture of a snapshot uses */
	struct list_head queue;	/* the paths. The command has the first, or is about to. */
	unsigned int nr_due;			/* the length of @queue. Written atomically. */
	pid_t pid;				/* the running command, or 0. Written atomically. */
	int output;				/* what it prints, if it is perf snapshot why */
	u64 deadline;				/* when the command times out, by rdclock() */
	bool timed_out;				/* it has been told to end */
	bool displaced;	/* it was killed to free memory, and is to run again */
	bool abandoned;				/* the process is ending. Written atomically. */
};

void snapshot_exec__init(struct snapshot_exec *exec, const struct snapshot_options *options,
			 struct snapshot_registry *registry, u64 idle_bytes);

/*
 * Queue a copy of @path, if there is a command. With @why, first say what perf snapshot why makes
 * of it.
 */
void snapshot_exec__add(struct snapshot_exec *exec, const char *path, bool why);

/*
 * Start the command or check on it. Returns how soon to call again. @released gets whether it has
 * let go of a file.
 */
u64 snapshot_exec__step(struct snapshot_exec *exec, bool *released);

/* End a perf snapshot why that is running, since the next snapshot needs its memory. */
void snapshot_exec__make_way(struct snapshot_exec *exec);

/* The file that the command has, or is about to have; or NULL. */
const char *snapshot_exec__current(const struct snapshot_exec *exec);

/* How many files the command has yet to finish. Any thread may ask. */
unsigned int snapshot_exec__due(const struct snapshot_exec *exec);

/* End the command and start no other, as the process is about to end. Any thread may call it. */
void snapshot_exec__abandon(struct snapshot_exec *exec);

/*
 * Whether the command has a file, which then may not be pruned yet. If it may, the command will
 * now never get it.
 */
bool snapshot_exec__busy(void *exec, const char *path);

#endif /* __PERF_SNAPSHOT_OUTPUT_EXEC_H */
