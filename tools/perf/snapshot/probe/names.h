/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the one function that a user names. For whichever thread has the file open. */
#ifndef __PERF_SNAPSHOT_PROBE_NAMES_H
#define __PERF_SNAPSHOT_PROBE_NAMES_H

#include "snapshot/elf/executable.h"
#include "snapshot/probe/point.h"

/*
 * Look a function up, and warn of calls that will not reach it. Returns -ENOENT if there is none,
 * or -EINVAL; both are reported.
 */
int snapshot_names__find(struct snapshot_executable *exe, const struct snapshot_point *point,
			 struct snapshot_function *function);

#endif /* __PERF_SNAPSHOT_PROBE_NAMES_H */
