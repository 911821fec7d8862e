/* SPDX-License-Identifier: GPL-2.0 */
/* The versions of a library's symbols. For whichever thread has the file open. */
#ifndef __PERF_SNAPSHOT_ELF_VERSYM_H
#define __PERF_SNAPSHOT_ELF_VERSYM_H

#include "snapshot/elf/executable.h"

/* A symbol's version. */
struct snapshot_versym {
	const char *name;	/* belongs to the file; NULL if it has none */
	bool old;		/* only programs that were linked earlier use it */
};

/* If the symbol has several versions, this gives @preferred, or with NULL the default. */
struct snapshot_versym snapshot_versym__of(const struct snapshot_executable *exe,
					   const struct snapshot_function *symbol,
					   const char *preferred);

/* Whether @name is exported as an IFUNC, at @version or with NULL at the default. */
bool snapshot_versym__is_indirect(const struct snapshot_executable *exe, const char *name,
				  const char *version);

#endif /* __PERF_SNAPSHOT_ELF_VERSYM_H */
