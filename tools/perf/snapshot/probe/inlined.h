/* SPDX-License-Identifier: GPL-2.0 */
/* Asking DWARF where a function was inlined. For whichever thread has the file open. */
#ifndef __PERF_SNAPSHOT_PROBE_INLINED_H
#define __PERF_SNAPSHOT_PROBE_INLINED_H

#include "snapshot/elf/executable.h"

/*
 * Name some functions that another was inlined in: a list to be freed, or NULL. @function may be
 * NULL. The unit of @function is searched, and the others for as long as a second allows.
 */
char *snapshot_inlined__callers(struct snapshot_executable *exe, const char *name,
				const struct snapshot_function *function);

#endif /* __PERF_SNAPSHOT_PROBE_INLINED_H */
