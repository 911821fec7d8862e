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

/* It gets a process's /proc/PID/maps to change at will. Other than 0 ends the walk. */
typedef int snapshot_maps_fn(void *arg, pid_t pid, char *maps);

/* Give @fn each process of the list @pids, or all if that is NULL. */
int snapshot_maps__for_each(const char *pids, snapshot_maps_fn *fn, void *arg);

bool snapshot_maps__have_code_of(const char *text, const struct stat *file);

/* Give @fn each process that has a file's code mapped. */
int snapshot_users__for_each(const struct stat *file, snapshot_maps_fn *fn, void *arg);

/* If that @line of a process's maps is a file's code, put a path that opens the file in @path. */
bool snapshot_users__code_path(pid_t pid, const char *line, char *path, size_t size);

/* One such process, trying @likely first; or 0. */
pid_t snapshot_users__find(const struct stat *file, pid_t likely);

#endif /* __PERF_SNAPSHOT_PROBE_USERS_H */
