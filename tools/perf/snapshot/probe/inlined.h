/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Asking DWARF where a function was inlined. For whichever thread has the file open.
 */
#ifndef __PERF_SNAPSHOT_PROBE_INLINED_H
#define __PERF_SNAPSHOT_PROBE_INLINED_H

#include "snapshot/elf/executable.h"

/**
 * snapshot_inlined__callers() - name some functions that another was inlined in
 * @exe: the file
 * @name: the other's
 * @function: its own code, or NULL if it has none
 *
 * The unit of @function is searched, and the others for as long as a second allows.
 *
 * Return: A list to be freed, or NULL if none was found.
 */
char *snapshot_inlined__callers(struct snapshot_executable *exe, const char *name,
				const struct snapshot_function *function);

#endif /* __PERF_SNAPSHOT_PROBE_INLINED_H */
