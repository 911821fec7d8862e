/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this folder share, and what the table takes from it. */
#ifndef __PERF_SNAPSHOT_ARCH_X86_X86_H
#define __PERF_SNAPSHOT_ARCH_X86_X86_H

#include "snapshot/arch/arch.h"

/* DWARF's numbers */
#define X86_64_DWARF_BP		6
#define X86_64_DWARF_SP		7
#define X86_64_DWARF_PC		16
#define I386_DWARF_SP		4

extern const struct snapshot_arch snapshot_arch_x86_64, snapshot_arch_i386;
extern const struct snapshot_arch_frames snapshot_x86_64_frames;
extern const struct snapshot_arch_code snapshot_x86_code;

bool snapshot_x86__parse_operand(struct snapshot_operand *operand, const char *text, u16 e_machine);

#endif /* __PERF_SNAPSHOT_ARCH_X86_X86_H */
