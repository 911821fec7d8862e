/* SPDX-License-Identifier: GPL-2.0 */
/* An operand of a USDT note, in terms that are the same for all architectures. */
#ifndef __PERF_SNAPSHOT_ARCH_OPERAND_H
#define __PERF_SNAPSHOT_ARCH_OPERAND_H

#include <stdbool.h>
#include <linux/types.h>

/* A register, or some bits of one. */
struct snapshot_operand_reg {
	char name[8];	/* as tracefs has it; empty if there is none */
	s16 offset;	/* in the kernel's struct pt_regs; -1 if that is not known */
	u8 shift;	/* its lowest bit */
	s8 size;	/* of an index, in bytes; negative if it is signed */
};

/**
 * struct snapshot_operand - Its value is base + index * scale + offset, or is at that address
 * @base: a register
 * @index: another
 * @scale: of @index
 * @offset: the constant, to which the address of @symbol is yet to be added
 * @in_memory: the sum is the value's address
 * @symbol: its name, which points into the note; or NULL
 * @symbol_len: the name's length
 * @symbol_mask: the bits of the symbol's address, with @offset, that count; or 0 for all
 * @relative: @base is the probe's address, and @symbol is where the file was linked
 */
struct snapshot_operand {
	struct snapshot_operand_reg base, index;
	unsigned int scale;
	s64 offset;
	bool in_memory;
	const char *symbol;
	size_t symbol_len;
	u64 symbol_mask;
	bool relative;
};

/*
 * Add a sum of numbers and at most one symbol, as in "16+table", to an operand. Returns where that
 * ends, or NULL.
 */
const char *snapshot_operand__parse_sum(struct snapshot_operand *operand, const char *text);

/* For an architecture of which we know only what perf probe knows: registers and offsets. */
bool snapshot_operand__parse_as_perf(struct snapshot_operand *operand, const char *text,
				     u16 e_machine);

#endif /* __PERF_SNAPSHOT_ARCH_OPERAND_H */
