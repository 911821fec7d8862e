/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the libraries that are loaded beside a file. For the thread that has the
 * probes.
 */
#ifndef __PERF_SNAPSHOT_PROBE_LIBRARIES_H
#define __PERF_SNAPSHOT_PROBE_LIBRARIES_H

struct snapshot_executable;

#define SNAPSHOT_LIBRARIES_MAX	64

/*
 * Give @fn a path that opens each such library whose name has one of the @prefixes, which end with
 * NULL.
 */
int snapshot_libraries__for_each(const struct snapshot_executable *exe,
				 const char *const *prefixes,
				 int (*fn)(void *arg, const char *path), void *arg);

#endif /* __PERF_SNAPSHOT_PROBE_LIBRARIES_H */
