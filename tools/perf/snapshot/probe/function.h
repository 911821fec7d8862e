/* SPDX-License-Identifier: GPL-2.0 */
/* From the FILE:FUNCTION of a trigger to tracepoints. For the thread that has the probes. */
#ifndef __PERF_SNAPSHOT_PROBE_FUNCTION_H
#define __PERF_SNAPSHOT_PROBE_FUNCTION_H

#include "snapshot/arch/flow.h"
#include "snapshot/elf/executable.h"
#include "snapshot/probe/probes.h"

/*
 * Make a function's tracepoints. @version has the name of the entry's. Returns as
 * snapshot_probes__add() does.
 */
int snapshot_function__probe(const struct snapshot_probes *probes, struct snapshot_version *version,
			     struct snapshot_executable *exe);

/*
 * Walk @function into a @flow of zeroes, which needs snapshot_flow__exit(). Returns why it cannot
 * be timed, or NULL.
 */
const char *snapshot_function__prove(struct snapshot_flow *flow,
				     const struct snapshot_executable *exe,
				     const struct snapshot_function *function);

#endif /* __PERF_SNAPSHOT_PROBE_FUNCTION_H */
