/* SPDX-License-Identifier: GPL-2.0 */
/* What a walk up a user stack works on, and the steps that differ between architectures. */
#ifndef __PERF_SNAPSHOT_ARCH_FRAME_H
#define __PERF_SNAPSHOT_ARCH_FRAME_H

#include <stdbool.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/types.h>

/* The most that any struct snapshot_arch_frames has. */
#define SNAPSHOT_REGS_MAX	33

/* The registers of one frame, by DWARF's numbers. @known has a bit for each that has a value. */
struct snapshot_registers {
	u64 known;
	u64 values[SNAPSHOT_REGS_MAX];
};

/* A copy of a stack, from the address @start that the stack pointer had. */
struct snapshot_stack_bytes {
	u64 start, size;
	const void *data;
};

/**
 * struct snapshot_arch_frames - How an architecture's stacks are walked
 * @sampled_regs: the user registers that a sample needs, as in sample_regs_user
 * @dwarf_numbers: for each of perf's numbers, up to the highest of those; or -1. It is NULL
 *	if they are the same.
 * @sp: DWARF's number of the stack pointer
 * @fp: of the frame pointer, which points at the caller's and then at the return address
 * @pc: of the instruction's address
 * @link: of the return address, which is @pc unless a call leaves that in a register
 * @callee_saved: has a bit for each register that a call leaves alone
 * @fp_to_cfa: how far the caller's stack pointer is above a frame pointer; 0 if that varies
 * @strip: takes the signature off a return address; or NULL
 * @step_by_fp: finds a caller without unwind tables, by the frame pointer
 * @step_by_size: likewise, for a frame that has taken @words of stack and changed nothing else
 * @step_over_signal: likewise, for a trampoline in the vdso; or NULL if that has tables
 */
struct snapshot_arch_frames {
	u64 sampled_regs;
	const s8 *dwarf_numbers;
	int sp, fp, pc, link;
	u64 callee_saved;
	s64 fp_to_cfa;
	u64 (*strip)(u64 address);
	bool (*step_by_fp)(const struct snapshot_stack_bytes *stack,
			   const struct snapshot_registers *regs,
			   struct snapshot_registers *caller);
	bool (*step_by_size)(const struct snapshot_stack_bytes *stack,
			     const struct snapshot_registers *regs, unsigned int words,
			     struct snapshot_registers *caller);
	bool (*step_over_signal)(const struct snapshot_stack_bytes *stack,
				 const struct snapshot_registers *regs,
				 struct snapshot_registers *caller);
};

static inline void snapshot_registers__set(struct snapshot_registers *regs, int reg, u64 value)
{
	regs->values[reg] = value;
	regs->known |= BIT_ULL(reg);
}

static inline bool snapshot_registers__has(const struct snapshot_registers *regs, int reg)
{
	return regs->known & BIT_ULL(reg);
}

/* @values are a sample's, and @mask is its event's sample_regs_user. */
static inline void snapshot_registers__from_sample(struct snapshot_registers *regs,
						   const struct snapshot_arch_frames *arch,
						   u64 mask, const u64 *values)
{
	const s8 *numbers = arch->dwarf_numbers;

	regs->known = 0;
	for (; mask; mask &= mask - 1, values++) {
		const int reg = __builtin_ctzll(mask);

		if (arch->sampled_regs & BIT_ULL(reg))
			snapshot_registers__set(regs, numbers ? numbers[reg] : reg, *values);
	}
}

/* Returns false if the copy does not have that word. */
static inline bool snapshot_stack_bytes__read(const struct snapshot_stack_bytes *stack,
					      u64 address, u64 *word)
{
	u64 offset = address - stack->start;

	if (offset >= stack->size || stack->size - offset < sizeof(*word))
		return false;

	memcpy(word, stack->data + offset, sizeof(*word));
	return true;
}

#endif /* __PERF_SNAPSHOT_ARCH_FRAME_H */
