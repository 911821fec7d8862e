/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_LIBRARIES_H
#define __PERF_SNAPSHOT_TRIGGER_LIBRARIES_H

struct snapshot_executable;

#define SNAPSHOT_LIBRARIES_MAX	64

/* Finding the libraries that are loaded beside a file. */

int snapshot_libraries__for_each(const struct snapshot_executable *exe,
				 const char *const *prefixes,
				 int (*fn)(void *arg, const char *path), void *arg);

#endif /* __PERF_SNAPSHOT_TRIGGER_LIBRARIES_H */
