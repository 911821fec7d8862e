/* SPDX-License-Identifier: GPL-2.0 */
/* The expressions of unwind tables. libdw parses them, and has no call that works one out. */
#ifndef __PERF_SNAPSHOT_STACK_EXPRESSION_H
#define __PERF_SNAPSHOT_STACK_EXPRESSION_H

#include <elfutils/libdw.h>

#include "snapshot/arch/frame.h"

struct snapshot_expression_input {
	const struct snapshot_stack_bytes *stack;
	const struct snapshot_registers *regs;
	u64 cfa;
};

/* Returns false if it is malformed, or needs a register or memory that the input lacks. */
bool snapshot_expression__evaluate(const struct snapshot_expression_input *input,
				   const Dwarf_Op *ops, size_t nr, u64 *result);

#endif /* __PERF_SNAPSHOT_STACK_EXPRESSION_H */
