// SPDX-License-Identifier: GPL-2.0
/*
 * The frames of arm64. A call leaves its return address in the link register, and a function that
 * calls others saves it beside the frame pointer. That record may be anywhere in the frame, so
 * without unwind tables it does not tell the caller's stack pointer.
 */
#include <stdint.h>
#include <linux/kernel.h>

#include "snapshot/arch/arm64/arm64.h"

#define WORD		sizeof(u64)

/* Where a signal's frame has the registers: after the siginfo and the start of the ucontext. */
#define SIGNAL_REGS	312

/* The bits above an address may hold its signature. Our own stack is at the top of the space. */
static u64 strip(u64 address)
{
#ifdef __aarch64__
	return address & (~0ULL >> __builtin_clzll((uintptr_t)&address));
#else
	return address & GENMASK_ULL(47, 0);
#endif
}

/* The stack pointer keeps the least that it can be, and is not known. */
static void return_to(struct snapshot_registers *caller, u64 address, u64 least_sp)
{
	snapshot_registers__set(caller, ARM64_PC, strip(address));
	caller->values[ARM64_SP] = least_sp;
	caller->known &= ~(BIT_ULL(ARM64_SP) | BIT_ULL(ARM64_LR));
}

static bool read_record(const struct snapshot_stack_bytes *stack,
			const struct snapshot_registers *regs, u64 record[2])
{
	const u64 fp = regs->values[ARM64_FP];

	return snapshot_registers__has(regs, ARM64_FP) && fp >= regs->values[ARM64_SP] &&
	       snapshot_stack_bytes__read(stack, fp, &record[0]) &&
	       snapshot_stack_bytes__read(stack, fp + WORD, &record[1]);
}

static bool step_by_fp(const struct snapshot_stack_bytes *stack,
		       const struct snapshot_registers *regs, struct snapshot_registers *caller)
{
	u64 record[2];

	if (!read_record(stack, regs, record))
		return false;

	caller->known = 0;
	snapshot_registers__set(caller, ARM64_FP, record[0]);
	return_to(caller, record[1], regs->values[ARM64_FP] + 2 * WORD);
	return true;
}

/* Once the function has made its record, the link register is in that or has been overwritten. */
static bool step_by_size(const struct snapshot_stack_bytes *stack,
			 const struct snapshot_registers *regs, unsigned int words,
			 struct snapshot_registers *caller)
{
	const u64 link = regs->values[ARM64_LR];
	u64 record[2];

	if (words || !snapshot_registers__has(regs, ARM64_LR) ||
	    (read_record(stack, regs, record) && strip(record[1]) == strip(link)))
		return false;

	*caller = *regs;
	return_to(caller, link, regs->values[ARM64_SP]);
	return true;
}

/* The vdso's trampoline has no tables. The kernel also makes a record of what it has saved. */
static bool step_over_signal(const struct snapshot_stack_bytes *stack,
			     const struct snapshot_registers *regs,
			     struct snapshot_registers *caller)
{
	const u64 saved = regs->values[ARM64_SP] + SIGNAL_REGS;
	u64 record[2];

	for (int reg = 0; reg <= ARM64_PC; reg++) {
		if (!snapshot_stack_bytes__read(stack, saved + reg * WORD, &caller->values[reg]))
			return false;
	}
	caller->known = GENMASK_ULL(ARM64_PC, 0);

	/* The record comes after the vector registers, and so may not have been copied. */
	if (!read_record(stack, regs, record))
		return snapshot_registers__has(regs, ARM64_SP);
	return record[0] == caller->values[ARM64_FP] && record[1] == caller->values[ARM64_LR];
}

const struct snapshot_arch_frames snapshot_arm64_frames = {
	/* x19 to x30, sp and pc */
	.sampled_regs		= GENMASK_ULL(ARM64_PC, 19),
	.sp			= ARM64_SP,
	.fp			= ARM64_FP,
	.pc			= ARM64_PC,
	.link			= ARM64_LR,
	.callee_saved		= GENMASK_ULL(ARM64_FP, 19),
	.strip			= strip,
	.step_by_fp		= step_by_fp,
	.step_by_size		= step_by_size,
	.step_over_signal	= step_over_signal,
};
