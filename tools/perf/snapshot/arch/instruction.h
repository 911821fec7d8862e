/* SPDX-License-Identifier: GPL-2.0 */
/* What the timing of a function needs to know about one instruction. */
#ifndef __PERF_SNAPSHOT_ARCH_INSTRUCTION_H
#define __PERF_SNAPSHOT_ARCH_INSTRUCTION_H

#include <stdbool.h>
#include <linux/types.h>

enum snapshot_insn_kind {
	SNAPSHOT_INSN_PLAIN,
	SNAPSHOT_INSN_NOP,
	SNAPSHOT_INSN_CALL,
	SNAPSHOT_INSN_SYSCALL,
	SNAPSHOT_INSN_JUMP,
	SNAPSHOT_INSN_RETURN,
	SNAPSHOT_INSN_TRAP,	/* nothing runs after it */
};

/* Beside the sixteen conditions of the flags: */
#define SNAPSHOT_ALWAYS		16
#define SNAPSHOT_IF_COUNTER	17

#define SNAPSHOT_NO_REG		(-1)

/* An instruction. */
struct snapshot_insn {
	u64 addr;	/* its address */
	u64 next;	/* the address after it */
	enum snapshot_insn_kind kind;	/* what it does to the flow */
	unsigned int condition;	/* of a jump */
	bool indirect;	/* it jumps or calls through a register or memory */
	u64 target;	/* of a direct jump or call */
	u64 operand;	/* an address that it names, or 0 */
	bool relative;	/* that is relative to the instruction */

	int reg;	/* that it jumps to, or sets; or SNAPSHOT_NO_REG */
	bool adds;	/* the register is set to a sum */
	u32 addends;	/* of these registers, if that is known */
	bool is_label;	/* it sets the register to @operand */
	unsigned int literal;	/* it loads so many bytes from @operand */
	unsigned int scale;	/* it reads an array whose elements are this large, or 0 */
	bool displaced;	/* far from its base register, as from the GOT */
	bool untracked;	/* the compiler vouches for the targets */
	bool pops;	/* it takes part of a frame off the stack */

	bool locked;	/* it begins with a lock prefix */
	bool can_probe;	/* the kernel takes a uprobe here, and then runs it rightly */
	bool can_skip;	/* it leaves the stack alone */
};

#endif /* __PERF_SNAPSHOT_ARCH_INSTRUCTION_H */
