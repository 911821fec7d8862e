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

/**
 * struct snapshot_insn - An instruction
 * @addr: its address
 * @next: the address after it
 * @kind: what it does to the flow
 * @condition: of a jump
 * @indirect: it jumps or calls through a register or memory
 * @target: of a direct jump or call
 * @operand: an address that it names, or 0
 * @relative: that is relative to the instruction
 * @reg: that it jumps to, or sets; or SNAPSHOT_NO_REG
 * @adds: the register is set to a sum
 * @scale: it reads an array whose elements are this large, or 0
 * @displaced: far from its base register, as from the GOT
 * @untracked: the compiler vouches for the targets
 * @pops: it takes part of a frame off the stack
 * @locked: it begins with a lock prefix
 * @can_probe: the kernel takes a uprobe here, and then runs it rightly
 * @can_skip: it leaves the stack alone
 */
struct snapshot_insn {
	u64 addr, next;
	enum snapshot_insn_kind kind;
	unsigned int condition;
	bool indirect;
	u64 target;
	u64 operand;
	bool relative;

	int reg;
	bool adds;
	unsigned int scale;
	bool displaced;
	bool untracked;
	bool pops;

	bool locked;
	bool can_probe;
	bool can_skip;
};

#endif /* __PERF_SNAPSHOT_ARCH_INSTRUCTION_H */
