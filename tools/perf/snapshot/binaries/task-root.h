/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Opening what a process that is not to be trusted can name. The recorder and the readers open
 * such a file only through these, so that no link is followed unasked, and no FIFO or device is
 * ever opened. There is no state.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_TASK_ROOT_H
#define __PERF_SNAPSHOT_BINARIES_TASK_ROOT_H

#include <sys/types.h>

/**
 * snapshot_task_root__open() - open a process's root
 * @pid: the process, or 0 for our own
 *
 * Return: An O_PATH descriptor, or -1.
 */
int snapshot_task_root__open(pid_t pid);

/**
 * snapshot_task_root__below() - open a path without following a symbolic link or ".."
 * @dir: where to start, or -1
 * @path: below that
 *
 * Return: An O_PATH descriptor, or -1.
 */
int snapshot_task_root__below(int dir, const char *path);

/**
 * snapshot_task_root__resolve() - find a file as a process with some root would
 * @root: a descriptor of that root
 * @path: may have symbolic links. One that is absolute begins at @root, too.
 *
 * Return: An O_PATH descriptor, or -1 with errno set.
 */
int snapshot_task_root__resolve(int root, const char *path);

/**
 * snapshot_task_root__read() - open a file for reading, if it is a regular one
 * @path_fd: an O_PATH descriptor of it, or -1. It is closed.
 *
 * Return: A descriptor, or -1.
 */
int snapshot_task_root__read(int path_fd);

/* Read @path in the root of @pid, or in ours for 0, following no link. Returns it, or -1. */
int snapshot_task_root__read_path(pid_t pid, const char *path);

#endif /* __PERF_SNAPSHOT_BINARIES_TASK_ROOT_H */
