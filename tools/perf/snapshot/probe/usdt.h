/* SPDX-License-Identifier: GPL-2.0 */
/* From the FILE:%PROVIDER:NAME of a trigger to tracepoints. For the thread that has the probes. */
#ifndef __PERF_SNAPSHOT_PROBE_USDT_H
#define __PERF_SNAPSHOT_PROBE_USDT_H

#include "snapshot/elf/executable.h"
#include "snapshot/probe/probes.h"

/* Make the tracepoints for every site of a USDT probe. Returns as snapshot_probes__add() does. */
int snapshot_usdt__probe(struct snapshot_probes *probes, struct snapshot_version *version,
			 struct snapshot_executable *exe);

#endif /* __PERF_SNAPSHOT_PROBE_USDT_H */
