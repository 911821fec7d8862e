/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holding up whoever would write to a probed file, until the probes are gone. For the
 * main thread only.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_LEASE_H
#define __PERF_SNAPSHOT_TRIGGER_LEASE_H

#include <stdbool.h>

/**
 * snapshot_leases__take() - guard a file that has probes
 * @file: open for reading. It stays the caller's.
 * @event: the probes' tracepoint
 *
 * A file system without leases goes unguarded.
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_leases__take(int file, const char *event);

/**
 * snapshot_leases__poll() - look for writers that are waiting
 *
 * Return: Whether there are any.
 */
bool snapshot_leases__poll(void);

/**
 * snapshot_leases__wanted() - ask whether the last poll found one for a tracepoint's
 *	file
 * @event: the tracepoint
 *
 * Return: True if so.
 */
bool snapshot_leases__wanted(const char *event);

/**
 * snapshot_leases__release() - let those writers go on
 * @all: give up the other leases too
 *
 * The probes must be gone.
 */
void snapshot_leases__release(bool all);

#endif /* __PERF_SNAPSHOT_TRIGGER_LEASE_H */
