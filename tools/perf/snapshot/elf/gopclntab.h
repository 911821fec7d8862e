/* SPDX-License-Identifier: GPL-2.0 */
/* The table of functions that a Go program keeps for itself, even when it is stripped. */
#ifndef __PERF_SNAPSHOT_ELF_GOPCLNTAB_H
#define __PERF_SNAPSHOT_ELF_GOPCLNTAB_H

#include "snapshot/elf/headers.h"

struct snapshot_go_function {
	u64 start, end;		/* as it was linked */
	u64 name;		/* the offset of that in the file */
	u64 record;		/* and of the rest that the table says */
};

/* The table's section, or NULL. */
const Elf64_Shdr *snapshot_gopclntab__section(const struct snapshot_elf *elf);

/*
 * Give @fn each function in order, until that returns other than 0. The table must be of Go 1.18 or
 * later, and there is no call for any other.
 */
int snapshot_gopclntab__for_each(const struct snapshot_elf *elf,
				 int (*fn)(void *arg, const struct snapshot_go_function *function),
				 void *arg);

/* Whether a function is written in assembly. */
bool snapshot_gopclntab__is_assembly(const struct snapshot_elf *elf,
				     const struct snapshot_go_function *function);

#endif /* __PERF_SNAPSHOT_ELF_GOPCLNTAB_H */
