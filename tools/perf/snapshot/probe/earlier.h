/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the files that a path has led to before, and that processes still run. */
#ifndef __PERF_SNAPSHOT_PROBE_EARLIER_H
#define __PERF_SNAPSHOT_PROBE_EARLIER_H

#include <stdbool.h>
#include <sys/stat.h>

/*
 * Give @fn an O_PATH descriptor for each mapping of what has been replaced by @file. It looks at
 * the @pids, with commas between them, or with NULL at all processes. Returns whether one of those
 * runs @file or an earlier one. This may wait for as long as another's address space is locked.
 */
bool snapshot_earlier_files__for_each(int file, const char *pids,
				      void (*fn)(void *arg, int file, const struct stat *st),
				      void *arg);

#endif /* __PERF_SNAPSHOT_PROBE_EARLIER_H */
