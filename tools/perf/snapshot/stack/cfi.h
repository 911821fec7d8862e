/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One file's unwind tables, as libdw reads them, and the step from a frame to its caller.
 * The tables belong to one thread. Without libdw, none can be opened.
 */
#ifndef __PERF_SNAPSHOT_STACK_CFI_H
#define __PERF_SNAPSHOT_STACK_CFI_H

#include "snapshot/arch/arch.h"

struct snapshot_cfi;

/* What the tables say of one instruction. */
struct snapshot_cfi_rule {
	const struct snapshot_arch_frames *arch;	/* of the file */
	bool described;		/* the tables cover this instruction */
	bool outermost;		/* it has no caller */
	bool signal;		/* its caller was interrupted, and is not at a return address */
	bool frame_pointer;	/* the frame pointer is set up */
	bool inferred;		/* it has been worked out from the code */
	bool go;		/* the file is a Go program */
	int cfa_reg;		/* the caller's stack pointer is this register, unless that is -1 */
	s64 cfa_offset;		/* added to @cfa_reg */
	u64 saved;		/* a bit for each register that is saved relative to the CFA */
	u64 computed;		/* a bit for each register that takes an expression */
	s32 offsets[SNAPSHOT_REGS_MAX];	/* of each register in @saved, from the CFA */
	void *frame;		/* libdw's, if there are expressions */
};

/*
 * @fd is what snapshot_elf__extract() has made of a file, and stays the caller's. The rules of this
 * and other files count @room down. Only a process that is @confined, to a limit on its memory, may
 * go past that. Returns NULL if it is no ELF file.
 */
struct snapshot_cfi *snapshot_cfi__open(int fd, u64 *room, bool confined);

void snapshot_cfi__close(struct snapshot_cfi *cfi);

/* The offset of the function that has a described instruction; or 0 if that is not known. */
u64 snapshot_cfi__function(const struct snapshot_cfi *cfi, u64 offset);

/*
 * The rule for the instruction at @offset in the file, or NULL if memory or room ran out. With
 * @returns, that is the last byte of a call.
 */
const struct snapshot_cfi_rule *snapshot_cfi__rule(struct snapshot_cfi *cfi, u64 offset,
						   bool returns);

/* How much of the room its rules have taken. @cfi may be NULL. */
u64 snapshot_cfi__rule_bytes(const struct snapshot_cfi *cfi);

/*
 * Work out the caller's registers by a rule that is described. Returns false if the return address
 * is not known; the stack pointer may still be.
 */
bool snapshot_cfi_rule__apply(const struct snapshot_cfi_rule *rule,
			      const struct snapshot_stack_bytes *stack,
			      const struct snapshot_registers *regs,
			      struct snapshot_registers *caller);

#endif /* __PERF_SNAPSHOT_STACK_CFI_H */
