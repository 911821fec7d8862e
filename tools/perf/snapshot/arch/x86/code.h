/* SPDX-License-Identifier: GPL-2.0 */
/* The functions behind snapshot_x86_code; struct snapshot_arch_code says what each does. */
#ifndef __PERF_SNAPSHOT_ARCH_X86_CODE_H
#define __PERF_SNAPSHOT_ARCH_X86_CODE_H

#include "snapshot/arch/flow.h"
#include "snapshot/arch/x86/x86.h"

#define X86_OPCODE_CALL	0xe8
#define X86_OPCODE_JUMP	0xe9

int snapshot_x86__enter(struct snapshot_flow *flow, const struct snapshot_executable *exe,
			u64 addr);
int snapshot_x86__walk(struct snapshot_flow *flow, const struct snapshot_executable *exe, u64 addr);
void snapshot_x86__move_entry(struct snapshot_flow *flow);
bool snapshot_x86__only_follows(const struct snapshot_flow *flow, const struct snapshot_insn *insn);
int snapshot_x86__decode(struct snapshot_insn *insn, const struct snapshot_executable *exe,
			 u64 addr);
bool snapshot_x86__is_taken(unsigned int condition, u32 flags);
u64 snapshot_x86__next_branch_to(const struct snapshot_executable *exe, u8 opcode, u64 target,
				 u64 from);

/* Whether the return address is on top of the stack. */
static inline bool snapshot_x86__is_empty(const struct snapshot_executable *exe,
					  struct snapshot_frame frame)
{
	if (exe->ehdr.e_machine == EM_386)
		return frame.reg == I386_DWARF_SP && frame.offset == sizeof(u32);
	return frame.reg == X86_64_DWARF_SP && frame.offset == sizeof(u64);
}

#endif /* __PERF_SNAPSHOT_ARCH_X86_CODE_H */
