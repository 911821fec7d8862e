/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_BINARIES_TASK_ROOT_H
#define __PERF_SNAPSHOT_BINARIES_TASK_ROOT_H

#include <sys/types.h>

/* Opening what a process that is not to be trusted can name. Each returns a descriptor or -1. */

int snapshot_task_root__open(pid_t pid);
int snapshot_task_root__below(int dir, const char *path);
int snapshot_task_root__read(int path_fd);

#endif /* __PERF_SNAPSHOT_BINARIES_TASK_ROOT_H */
