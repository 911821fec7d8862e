/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Probing where an exception, a longjmp() or a panic ends calls that never return. For
 * the thread that has the probes.
 */
#ifndef __PERF_SNAPSHOT_PROBE_UNWINDERS_H
#define __PERF_SNAPSHOT_PROBE_UNWINDERS_H

struct snapshot_executable;
struct snapshot_sites;

/**
 * snapshot_unwinders__probe() - probe the unwinders that a function may meet
 * @sites: gets the probes
 * @exe: the function's file
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_unwinders__probe(struct snapshot_sites *sites, const struct snapshot_executable *exe);

#endif /* __PERF_SNAPSHOT_PROBE_UNWINDERS_H */
