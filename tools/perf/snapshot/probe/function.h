/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the FILE:FUNCTION of a trigger to tracepoints. For the thread that has the probes.
 */
#ifndef __PERF_SNAPSHOT_PROBE_FUNCTION_H
#define __PERF_SNAPSHOT_PROBE_FUNCTION_H

#include "snapshot/elf/executable.h"
#include "snapshot/probe/probes.h"

/**
 * snapshot_function__probe() - make the tracepoints for a function
 * @probes: its point's
 * @version: has the name of the entry's, and gets the rest
 * @exe: the file
 *
 * Return: As snapshot_probes__add().
 */
int snapshot_function__probe(const struct snapshot_probes *probes, struct snapshot_version *version,
			     struct snapshot_executable *exe);

#endif /* __PERF_SNAPSHOT_PROBE_FUNCTION_H */
