/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holding up whoever would write to a probed file, until the probes are gone. For the
 * thread that has the probes; see probes.h.
 */
#ifndef __PERF_SNAPSHOT_PROBE_LEASE_H
#define __PERF_SNAPSHOT_PROBE_LEASE_H

#include <stdbool.h>
#include <sys/stat.h>

/**
 * snapshot_leases__take() - guard a file that has probes
 * @file: open for reading. It stays the caller's.
 * @event: the probes' tracepoint
 *
 * A file system without leases goes unguarded.
 *
 * Return: 0; -ETXTBSY if the file is open for writing; or an error that has been reported.
 */
int snapshot_leases__take(int file, const char *event);

/**
 * snapshot_leases__wanted() - ask whether a writer is waiting for a tracepoint's file
 * @event: the tracepoint
 *
 * Return: True if so.
 */
bool snapshot_leases__wanted(const char *event);

/**
 * snapshot_leases__replaced() - ask whether one of a tracepoint's files has lost its name
 * @event: the tracepoint
 * @but: a file that does not count
 *
 * Return: True if so.
 */
bool snapshot_leases__replaced(const char *event, const struct stat *but);

/**
 * snapshot_leases__release() - let writers go on
 * @event: the tracepoint, which must be gone; or NULL for all
 */
void snapshot_leases__release(const char *event);

#endif /* __PERF_SNAPSHOT_PROBE_LEASE_H */
