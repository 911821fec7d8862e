/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The versions of a library's symbols. For whichever thread has the file open.
 */
#ifndef __PERF_SNAPSHOT_ELF_VERSYM_H
#define __PERF_SNAPSHOT_ELF_VERSYM_H

#include "snapshot/elf/executable.h"

/**
 * struct snapshot_versym - A symbol's version
 * @name: belongs to the file; NULL if it has none
 * @old: only programs that were linked earlier use it
 */
struct snapshot_versym {
	const char *name;
	bool old;
};

/**
 * snapshot_versym__of() - find a symbol's version
 * @exe: the file
 * @symbol: one of its own
 * @preferred: the one to give if the symbol has several; NULL for the default
 *
 * Return: The version.
 */
struct snapshot_versym snapshot_versym__of(const struct snapshot_executable *exe,
					   const struct snapshot_function *symbol,
					   const char *preferred);

/**
 * snapshot_versym__is_indirect() - ask whether a name is exported as an IFUNC
 * @exe: the file
 * @name: as linked, without a version
 * @version: or NULL for the default
 *
 * Return: True if so.
 */
bool snapshot_versym__is_indirect(const struct snapshot_executable *exe, const char *name,
				  const char *version);

#endif /* __PERF_SNAPSHOT_ELF_VERSYM_H */
