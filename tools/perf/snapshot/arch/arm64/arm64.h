/* SPDX-License-Identifier: GPL-2.0 */
/* What the table takes from this folder. */
#ifndef __PERF_SNAPSHOT_ARCH_ARM64_ARM64_H
#define __PERF_SNAPSHOT_ARCH_ARM64_ARM64_H

#include "snapshot/arch/arch.h"

/* The numbers of DWARF, of perf and of the instructions are the same. */
#define ARM64_FP	29
#define ARM64_LR	30
#define ARM64_SP	31
#define ARM64_PC	32

extern const struct snapshot_arch snapshot_arch_arm64;
extern const struct snapshot_arch_frames snapshot_arm64_frames;
extern const struct snapshot_arch_code snapshot_arm64_code;

/* What an adr or an adrp at @at gives. */
u64 snapshot_arm64__address_from(u32 word, u64 at);

bool snapshot_arm64__parse_operand(struct snapshot_operand *operand, const char *text,
				   u16 e_machine);

#endif /* __PERF_SNAPSHOT_ARCH_ARM64_ARM64_H */
