/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holding up whoever would write to a probed file, until the probes are gone. For the
 * thread that has the probes; see probes.h.
 */
#ifndef __PERF_SNAPSHOT_PROBE_LEASE_H
#define __PERF_SNAPSHOT_PROBE_LEASE_H

#include <stdbool.h>
#include <sys/stat.h>

/*
 * Guard a file that has probes. @file stays the caller's. Returns -ETXTBSY, silently, if it is
 * open for writing. It refuses one that cannot be guarded. This reports its own errors.
 */
int snapshot_leases__take(int file, const char *event);

/* Whether a writer is waiting for a tracepoint's file. */
bool snapshot_leases__wanted(const char *event);

/* Whether one of a tracepoint's files, other than @but, has lost its name. */
bool snapshot_leases__replaced(const char *event, const struct stat *but);

/* Let writers go on, for a tracepoint that is gone or with NULL for all. */
void snapshot_leases__release(const char *event);

#endif /* __PERF_SNAPSHOT_PROBE_LEASE_H */
