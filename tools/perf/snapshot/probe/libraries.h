/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the libraries that are loaded beside a file. For the thread that has the
 * probes. It runs ldd.
 */
#ifndef __PERF_SNAPSHOT_PROBE_LIBRARIES_H
#define __PERF_SNAPSHOT_PROBE_LIBRARIES_H

struct snapshot_executable;

#define SNAPSHOT_LIBRARIES_MAX	64

/**
 * snapshot_libraries__for_each() - visit each such library once
 * @exe: the file
 * @prefixes: what its name must begin with. NULL ends the list.
 * @fn: takes a path that opens it
 * @arg: for @fn
 *
 * Return: 0, or what @fn failed with.
 */
int snapshot_libraries__for_each(const struct snapshot_executable *exe,
				 const char *const *prefixes,
				 int (*fn)(void *arg, const char *path), void *arg);

#endif /* __PERF_SNAPSHOT_PROBE_LIBRARIES_H */
