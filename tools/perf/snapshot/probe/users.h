/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the processes that run a file's code. There is no state, and these may wait
 * for as long as another process's address space is locked.
 */
#ifndef __PERF_SNAPSHOT_PROBE_USERS_H
#define __PERF_SNAPSHOT_PROBE_USERS_H

#include <sys/stat.h>

/**
 * snapshot_users__for_each() - visit the processes that have a file's code mapped
 * @file: the file
 * @fn: takes one, and its /proc/PID/maps, which it may change. Other than 0 ends the walk.
 * @arg: for @fn
 *
 * Return: What @fn last did, or 0.
 */
int snapshot_users__for_each(const struct stat *file, int (*fn)(void *arg, pid_t pid, char *maps),
			     void *arg);

/**
 * snapshot_users__find() - find one such process
 * @file: the file
 * @likely: the one to try first, or 0
 *
 * Return: It, or 0.
 */
pid_t snapshot_users__find(const struct stat *file, pid_t likely);

#endif /* __PERF_SNAPSHOT_PROBE_USERS_H */
