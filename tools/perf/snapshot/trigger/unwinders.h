/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_UNWINDERS_H
#define __PERF_SNAPSHOT_TRIGGER_UNWINDERS_H

struct snapshot_executable;
struct snapshot_sites;

/* Probing where an exception, a longjmp() or a panic ends calls that never return. */

int snapshot_unwinders__probe(struct snapshot_sites *sites, const struct snapshot_executable *exe);

#endif /* __PERF_SNAPSHOT_TRIGGER_UNWINDERS_H */
