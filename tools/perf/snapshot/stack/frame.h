/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a walk up an x86-64 user stack works on: registers, and a copy of the stack's bytes.
 */
#ifndef __PERF_SNAPSHOT_STACK_FRAME_H
#define __PERF_SNAPSHOT_STACK_FRAME_H

#include <stdbool.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/types.h>

/* DWARF's numbers */
enum {
	SNAPSHOT_REG_BP = 6,
	SNAPSHOT_REG_SP = 7,
	SNAPSHOT_REG_PC = 16,
	SNAPSHOT_NR_REGS,
};

/**
 * struct snapshot_registers - Those of one frame
 * @known: has a bit for each of @values that is
 * @values: by DWARF's numbers
 */
struct snapshot_registers {
	u32 known;
	u64 values[SNAPSHOT_NR_REGS];
};

/**
 * struct snapshot_stack_bytes - The copy
 * @start: the address of its first byte, which the stack pointer had
 * @size: how many there are
 * @data: the bytes
 */
struct snapshot_stack_bytes {
	u64 start, size;
	const void *data;
};

/**
 * snapshot_registers__set() - give one a value
 * @regs: the registers
 * @reg: which
 * @value: the value
 */
static inline void snapshot_registers__set(struct snapshot_registers *regs, int reg, u64 value)
{
	regs->values[reg] = value;
	regs->known |= BIT(reg);
}

/**
 * snapshot_registers__from_sample() - take them from a sample
 * @regs: gets them
 * @mask: the event's sample_regs_user
 * @values: the sample's
 */
static inline void snapshot_registers__from_sample(struct snapshot_registers *regs, u64 mask,
						   const u64 *values)
{
	/* By perf's numbers, in which the flags and the segments follow %rip. */
	static const s8 numbers[] = {
		0, 3, 2, 1, 4, 5, 6, 7, 16, -1, -1, -1, -1, -1, -1, -1,
		8, 9, 10, 11, 12, 13, 14, 15,
	};

	regs->known = 0;
	for (unsigned int i = 0; i < sizeof(numbers); i++) {
		if ((mask >> i & 1) && numbers[i] >= 0)
			snapshot_registers__set(regs, numbers[i], *values);
		values += mask >> i & 1;
	}
}

/**
 * snapshot_stack_bytes__read() - read a word
 * @stack: the copy
 * @address: any
 * @word: gets it
 *
 * Return: Whether the copy has it.
 */
static inline bool snapshot_stack_bytes__read(const struct snapshot_stack_bytes *stack,
					      u64 address, u64 *word)
{
	u64 offset = address - stack->start;

	if (offset >= stack->size || stack->size - offset < sizeof(*word))
		return false;

	memcpy(word, stack->data + offset, sizeof(*word));
	return true;
}

#endif /* __PERF_SNAPSHOT_STACK_FRAME_H */
