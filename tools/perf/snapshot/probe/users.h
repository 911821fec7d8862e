/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the processes that run a file's code. There is no state, and these may wait
 * for as long as another process's address space is locked.
 */
#ifndef __PERF_SNAPSHOT_PROBE_USERS_H
#define __PERF_SNAPSHOT_PROBE_USERS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/*
 * Give @fn each process that has a file's code mapped, with its /proc/PID/maps to change at will,
 * until that returns other than 0.
 */
int snapshot_users__for_each(const struct stat *file, int (*fn)(void *arg, pid_t pid, char *maps),
			     void *arg);

/* If that @line of a process's maps is a file's code, put a path that opens the file in @path. */
bool snapshot_users__code_path(pid_t pid, const char *line, char *path, size_t size);

/* One such process, trying @likely first; or 0. */
pid_t snapshot_users__find(const struct stat *file, pid_t likely);

#endif /* __PERF_SNAPSHOT_PROBE_USERS_H */
