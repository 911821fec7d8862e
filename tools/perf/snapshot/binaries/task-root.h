/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Opening what a process that is not to be trusted can name. The recorder and the readers open
 * such a file only through these, so that no link is followed unasked, and no FIFO or device is
 * ever opened. There is no state.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_TASK_ROOT_H
#define __PERF_SNAPSHOT_BINARIES_TASK_ROOT_H

#include <sys/types.h>

/* An O_PATH descriptor of a process's root, or with 0 of our own; or -1. */
int snapshot_task_root__open(pid_t pid);

/* An O_PATH descriptor of @path below @dir, or -1. No symbolic link or ".." is followed. */
int snapshot_task_root__below(int dir, const char *path);

/* An O_PATH descriptor of @path as a process in @root would find it, links and all; or -1. */
int snapshot_task_root__resolve(int root, const char *path);

/* Open a regular file for reading, or return -1. @path_fd, which may be -1, is closed. */
int snapshot_task_root__read(int path_fd);

/* Read @path in the root of @pid, or in ours for 0, following no link. Returns it, or -1. */
int snapshot_task_root__read_path(pid_t pid, const char *path);

#endif /* __PERF_SNAPSHOT_BINARIES_TASK_ROOT_H */
