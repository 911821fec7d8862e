/* SPDX-License-Identifier: GPL-2.0 */
/* The functions behind snapshot_x86_code; struct snapshot_arch_code says what each does. */
#ifndef __PERF_SNAPSHOT_ARCH_X86_CODE_H
#define __PERF_SNAPSHOT_ARCH_X86_CODE_H

#include "snapshot/arch/flow.h"
#include "snapshot/arch/x86/x86.h"

void snapshot_x86__move_entry(struct snapshot_flow *flow);
int snapshot_x86__decode(struct snapshot_insn *insn, const struct snapshot_executable *exe,
			 u64 addr);
bool snapshot_x86__is_taken(unsigned int condition, u32 flags);
bool snapshot_x86__infer(const u8 *code, size_t size, size_t at, bool returns,
			 struct snapshot_inferred *rule);

#endif /* __PERF_SNAPSHOT_ARCH_X86_CODE_H */
