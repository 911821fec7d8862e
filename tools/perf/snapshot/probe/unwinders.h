/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Probing where an exception, a longjmp() or a panic ends calls that never return. For
 * the thread that has the probes.
 */
#ifndef __PERF_SNAPSHOT_PROBE_UNWINDERS_H
#define __PERF_SNAPSHOT_PROBE_UNWINDERS_H

struct snapshot_executable;
struct snapshot_sites;

/* Probe the unwinders that a function may meet. This reports its own errors. */
int snapshot_unwinders__probe(struct snapshot_sites *sites, const struct snapshot_executable *exe);

#endif /* __PERF_SNAPSHOT_PROBE_UNWINDERS_H */
