/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of a thread. None of this waits for the thread, and there is no state. */
#ifndef __PERF_SNAPSHOT_BASE_TASK_H
#define __PERF_SNAPSHOT_BASE_TASK_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

/* Fields of /proc/PID/stat, counting from 1. */
enum snapshot_stat {
	SNAPSHOT_STAT_PARENT = 4,
	SNAPSHOT_STAT_STARTTIME = 22,
	SNAPSHOT_STAT_CPU = 39,
};

/* One number of /proc/TID/stat, or 0 if the thread is gone. */
u64 snapshot_task__stat(u32 tid, enum snapshot_stat field);

/* The pid of a thread, or @tid if it is gone. */
u32 snapshot_task__process(u32 tid);

/* The caller frees the name. It is NULL if the thread is gone. */
char *snapshot_task__comm(u32 tid);

/* Whether the process has ended, even if its parent has yet to wait for it. */
bool snapshot_task__has_ended(pid_t pid);

struct snapshot_task_counts {
	unsigned int runnable, all;
};

/* How many threads the machine has now. Both are 0 if that cannot be read. */
struct snapshot_task_counts snapshot_task__counts(void);

#endif /* __PERF_SNAPSHOT_BASE_TASK_H */
