/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the tool knows about an architecture. No other folder names a register or an opcode.
 * Each is always built, since a snapshot may be read on another machine than it was made on.
 */
#ifndef __PERF_SNAPSHOT_ARCH_ARCH_H
#define __PERF_SNAPSHOT_ARCH_ARCH_H

#include <stdbool.h>
#include <linux/types.h>

#include "snapshot/arch/frame.h"
#include "snapshot/arch/operand.h"

/* Whether programs' code can be read, to probe their functions. */
#if defined(HAVE_LIBDW_SUPPORT) && defined(HAVE_LIBTRACEEVENT)
#define HAVE_SNAPSHOT_FUNCTIONS
#endif

#define SNAPSHOT_ARCH_ARGUMENTS	6

struct snapshot_arch_code;

/**
 * struct snapshot_arch - One architecture. What is not known of it is 0 or NULL
 * @e_machine: as in its ELF files
 * @unames: what "uname -m" says there. This and the other lists end with NULL.
 * @word: the size of a pointer
 * @syscall_argument_reg: has the bit, as in sample_regs_user, of a system call's first argument
 * @stack_pointer_reg: likewise for the stack pointer
 * @pc_reg: and for the instruction's address
 * @pt_regs_sp: the offset of the stack pointer in the kernel's struct pt_regs
 * @pt_regs_pc: and of the instruction's address
 * @interrupt_entries: the kernel functions at which a hard interrupt begins
 * @trap_entries: those that any trap or interrupt enters the kernel's stack by
 * @arguments: where a function's first integers are at its entry, in tracefs's terms
 * @go_arguments: the same for Go 1.17 and later
 * @parse_operand: fills in an operand of zeroes from a USDT note's text, and returns whether it
 *	is one that can be read
 * @usdt_nop: the instruction that a USDT note must lead to
 * @frames: how to walk its stacks
 * @code: how to read its instructions; see flow.h
 */
struct snapshot_arch {
	u16 e_machine;
	const char *const *unames;
	unsigned int word;
	u64 syscall_argument_reg, stack_pointer_reg, pc_reg;
	unsigned int pt_regs_sp, pt_regs_pc;
	const char *const *interrupt_entries, *const *trap_entries;

	const char *const *arguments, *const *go_arguments;
	bool (*parse_operand)(struct snapshot_operand *operand, const char *text, u16 e_machine);
	const char *usdt_nop;

	const struct snapshot_arch_frames *frames;
	const struct snapshot_arch_code *code;
};

/* These never return NULL: an architecture that is not in the table has an empty struct. */
const struct snapshot_arch *snapshot_arch__find(u16 e_machine);
const struct snapshot_arch *snapshot_arch__find_by_uname(const char *uname);
const struct snapshot_arch *snapshot_arch__host(void);

/* The user registers that a sample needs for its stack to be unwound here; 0 if none can be. */
u64 snapshot_unwind_regs(void);

#endif /* __PERF_SNAPSHOT_ARCH_ARCH_H */
