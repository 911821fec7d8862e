/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_INSTRUCTION_H
#define __PERF_SNAPSHOT_TRIGGER_INSTRUCTION_H

#include <stdbool.h>
#include <linux/types.h>

struct snapshot_executable;

/* One x86 instruction, as perf's decoder sees it, and whether a uprobe may sit on it. */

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

struct snapshot_insn {
	u64 addr, next;
	enum snapshot_insn_kind kind;
	unsigned int condition;	/* of a jump */
	bool indirect;
	u64 target;		/* of a direct jump or call */
	u64 operand;		/* an address that it names, or 0 */
	bool relative;		/* that is relative to the instruction */

	/* For telling the jump of a switch from a tail call: */
	int reg;		/* that it jumps to, or sets; or SNAPSHOT_NO_REG */
	bool adds;		/* the register is set to a sum */
	unsigned int scale;	/* it reads an array whose elements are this large, or 0 */
	bool displaced;		/* far from its base register, as from the GOT */
	bool untracked;		/* the compiler vouches for the targets */
	bool pops;		/* it takes part of a frame off the stack */

	bool locked;
	bool can_probe;
	bool can_skip;		/* it leaves the stack alone */
};

int snapshot_insn__decode(struct snapshot_insn *insn, const struct snapshot_executable *exe,
			  u64 addr);
bool snapshot_insn__taken(unsigned int condition, u32 flags);

#endif /* __PERF_SNAPSHOT_TRIGGER_INSTRUCTION_H */
