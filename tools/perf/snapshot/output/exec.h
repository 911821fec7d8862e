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

/**
 * struct snapshot_exec - The command, and the files that are due
 * @options: have the command
 * @registry: whose cache must be idle first
 * @idle_bytes: of the budget, which only the capture of a snapshot uses
 * @queue: the paths. The command has the first, or is about to.
 * @nr_due: how many. Written atomically.
 * @pid: the command's, or 0. Likewise.
 * @output: what it prints, if it is perf snapshot why
 * @deadline: for it, by rdclock()
 * @timed_out: it has been told to end
 * @displaced: or to make way, and is to run again
 */
struct snapshot_exec {
	const struct snapshot_options *options;
	struct snapshot_registry *registry;
	u64 idle_bytes;
	struct list_head queue;
	unsigned int nr_due;
	pid_t pid;
	int output;
	u64 deadline;
	bool timed_out, displaced;
};

/**
 * snapshot_exec__init() - begin with no file
 * @exec: the command
 * @options: the settings
 * @registry: the registry
 * @idle_bytes: see above
 */
void snapshot_exec__init(struct snapshot_exec *exec, const struct snapshot_options *options,
			 struct snapshot_registry *registry, u64 idle_bytes);

/**
 * snapshot_exec__add() - queue a finished file, if there is a command
 * @exec: the command
 * @path: copied
 * @why: first say what perf snapshot why makes of it
 */
void snapshot_exec__add(struct snapshot_exec *exec, const char *path, bool why);

/**
 * snapshot_exec__step() - start the command, or check on it
 * @exec: the command
 * @released: gets whether it has let go of a file
 *
 * Return: How soon to call again, or SNAPSHOT_FOREVER if no file is due.
 */
u64 snapshot_exec__step(struct snapshot_exec *exec, bool *released);

/* End a perf snapshot why that is running, since the next snapshot needs its memory. */
void snapshot_exec__make_way(struct snapshot_exec *exec);

/* The file that the command has, or is about to have; or NULL. */
const char *snapshot_exec__current(const struct snapshot_exec *exec);

/**
 * snapshot_exec__due() - count the files that the command has yet to finish, in any thread
 * @exec: the command
 *
 * Return: How many.
 */
unsigned int snapshot_exec__due(const struct snapshot_exec *exec);

/**
 * snapshot_exec__abandon() - end the command, in any thread, as the process is about to
 * @exec: the command
 */
void snapshot_exec__abandon(const struct snapshot_exec *exec);

/**
 * snapshot_exec__busy() - ask whether a file may not be pruned yet
 * @exec: the struct snapshot_exec
 * @path: the file
 *
 * If it may, the command will now never get it.
 *
 * Return: True if the command has it.
 */
bool snapshot_exec__busy(void *exec, const char *path);

#endif /* __PERF_SNAPSHOT_OUTPUT_EXEC_H */
