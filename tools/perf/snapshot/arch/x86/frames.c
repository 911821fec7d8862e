// SPDX-License-Identifier: GPL-2.0
/* The frames of x86-64. A call pushes the return address, so that is the last word of each. */
#include "snapshot/arch/x86/x86.h"

#define WORD	sizeof(u64)

static bool return_through(const struct snapshot_stack_bytes *stack, u64 slot,
			   struct snapshot_registers *caller)
{
	snapshot_registers__set(caller, X86_64_DWARF_SP, slot + WORD);
	caller->known |= BIT(X86_64_DWARF_PC);
	return snapshot_stack_bytes__read(stack, slot, &caller->values[X86_64_DWARF_PC]);
}

static bool step_by_fp(const struct snapshot_stack_bytes *stack,
		       const struct snapshot_registers *regs, struct snapshot_registers *caller)
{
	const u64 bp = regs->values[X86_64_DWARF_BP];

	/* Code without frame pointers keeps anything in %rbp. */
	if (!snapshot_registers__has(regs, X86_64_DWARF_BP) || bp < regs->values[X86_64_DWARF_SP])
		return false;

	caller->known = BIT(X86_64_DWARF_BP);
	return snapshot_stack_bytes__read(stack, bp, &caller->values[X86_64_DWARF_BP]) &&
	       return_through(stack, bp + WORD, caller);
}

static bool step_by_size(const struct snapshot_stack_bytes *stack,
			 const struct snapshot_registers *regs, unsigned int words,
			 struct snapshot_registers *caller)
{
	*caller = *regs;
	return return_through(stack, regs->values[X86_64_DWARF_SP] + words * WORD, caller);
}

const struct snapshot_arch_frames snapshot_x86_64_frames = {
	/* %rax to %rip, and %r8 to %r15. The flags and the segments lie between. */
	.sampled_regs	= GENMASK_ULL(8, 0) | GENMASK_ULL(23, 16),
	.dwarf_numbers	= (const s8 []){
		0, 3, 2, 1, 4, 5, 6, 7, 16, -1, -1, -1, -1, -1, -1, -1,
		8, 9, 10, 11, 12, 13, 14, 15,
	},
	.sp		= X86_64_DWARF_SP,
	.fp		= X86_64_DWARF_BP,
	.pc		= X86_64_DWARF_PC,
	.link		= X86_64_DWARF_PC,
	/* %rbx, %rbp, and %r12 to %r15 */
	.callee_saved	= BIT(3) | BIT(X86_64_DWARF_BP) | GENMASK(15, 12),
	.fp_to_cfa	= 2 * WORD,
	.step_by_fp	= step_by_fp,
	.step_by_size	= step_by_size,
};
