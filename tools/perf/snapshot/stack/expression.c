// SPDX-License-Identifier: GPL-2.0
/* Every operation that DWARF allows in unwind tables, but for those on an absolute address. */
#include <dwarf.h>
#include <linux/kernel.h>

#include "snapshot/stack/expression.h"

#define OPERANDS_MAX	16

/* An expression can loop. The search for a jump's target counts too. */
#define STEPS_MAX	512

/* Of a jump and its operand. */
#define JUMP_SIZE	3

struct evaluation {
	const struct snapshot_expression_input *input;
	u64 values[OPERANDS_MAX];
	unsigned int nr;
};

static bool push(struct evaluation *eval, u64 value)
{
	if (eval->nr == OPERANDS_MAX)
		return false;

	eval->values[eval->nr++] = value;
	return true;
}

static bool pop(struct evaluation *eval, u64 *value)
{
	if (!eval->nr)
		return false;

	*value = eval->values[--eval->nr];
	return true;
}

static bool pick(struct evaluation *eval, u64 depth)
{
	return depth < eval->nr && push(eval, eval->values[eval->nr - 1 - depth]);
}

static bool push_register(struct evaluation *eval, u64 reg, u64 offset)
{
	const struct snapshot_registers *regs = eval->input->regs;

	return reg < SNAPSHOT_REGS_MAX && snapshot_registers__has(regs, reg) &&
	       push(eval, regs->values[reg] + offset);
}

static bool load(struct evaluation *eval, u64 size)
{
	u64 value;

	return size - 1 < sizeof(value) && pop(eval, &value) &&
	       snapshot_stack_bytes__read(eval->input->stack, value, &value) &&
	       push(eval, value & ~0ULL >> (64 - 8 * size));
}

static bool combine(struct evaluation *eval, u8 atom, u64 left, u64 right)
{
	switch (atom) {
	case DW_OP_plus:
		return push(eval, left + right);
	case DW_OP_minus:
		return push(eval, left - right);
	case DW_OP_mul:
		return push(eval, left * right);
	case DW_OP_div:
		return right && push(eval, right == ~0ULL ? -left : (u64)((s64)left / (s64)right));
	case DW_OP_mod:
		return right && push(eval, left % right);
	case DW_OP_and:
		return push(eval, left & right);
	case DW_OP_or:
		return push(eval, left | right);
	case DW_OP_xor:
		return push(eval, left ^ right);
	case DW_OP_shl:
		return push(eval, left << right % 64);
	case DW_OP_shr:
		return push(eval, left >> right % 64);
	case DW_OP_shra:
		return push(eval, (s64)left >> right % 64);
	case DW_OP_eq:
	case DW_OP_ne:
		return push(eval, (left == right) == (atom == DW_OP_eq));
	case DW_OP_ge:
	case DW_OP_lt:
		return push(eval, ((s64)left >= (s64)right) == (atom == DW_OP_ge));
	case DW_OP_gt:
	case DW_OP_le:
		return push(eval, ((s64)left > (s64)right) == (atom == DW_OP_gt));
	case DW_OP_swap:
		return push(eval, right) && push(eval, left);
	default:
		return false;
	}
}

static bool operate(struct evaluation *eval, const Dwarf_Op *op)
{
	u64 a, b, c;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(eval, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(eval, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(eval, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(eval, op->number, op->number2);
	case DW_OP_regx:
		return push_register(eval, op->number, 0);
	case DW_OP_call_frame_cfa:
		return push(eval, eval->input->cfa);
	case DW_OP_nop:
	case DW_OP_stack_value:
		return true;
	case DW_OP_dup:
	case DW_OP_over:
		return pick(eval, op->atom == DW_OP_over);
	case DW_OP_pick:
		return pick(eval, op->number);
	case DW_OP_drop:
		return pop(eval, &a);
	case DW_OP_rot:
		return pop(eval, &a) && pop(eval, &b) && pop(eval, &c) &&
		       push(eval, a) && push(eval, c) && push(eval, b);
	case DW_OP_deref:
		return load(eval, sizeof(u64));
	case DW_OP_deref_size:
		return load(eval, op->number);
	case DW_OP_plus_uconst:
		return pop(eval, &a) && push(eval, a + op->number);
	case DW_OP_neg:
		return pop(eval, &a) && push(eval, -a);
	case DW_OP_not:
		return pop(eval, &a) && push(eval, ~a);
	case DW_OP_abs:
		return pop(eval, &a) && push(eval, (s64)a < 0 ? -a : a);
	default:
		return pop(eval, &b) && pop(eval, &a) && combine(eval, op->atom, a, b);
	}
}

/* The index of the operation that a jump leads to. libdw may have put one of its own first. */
static size_t target_of(const Dwarf_Op *jump, const Dwarf_Op *ops, size_t nr)
{
	const u64 offset = jump->offset + JUMP_SIZE + (s16)jump->number;
	size_t i = 0;

	while (i < nr && (ops[i].offset < offset || ops[i].atom == DW_OP_call_frame_cfa))
		i++;
	return i;
}

bool snapshot_expression__evaluate(const struct snapshot_expression_input *input,
				   const Dwarf_Op *ops, size_t nr, u64 *result)
{
	struct evaluation eval = { .input = input };
	size_t i = 0;

	for (int step = 0; i < nr && step < STEPS_MAX; step++) {
		const Dwarf_Op *op = &ops[i++];
		u64 taken = op->atom == DW_OP_skip;

		if (op->atom == DW_OP_bra ? !pop(&eval, &taken) : !taken && !operate(&eval, op))
			return false;
		if (taken) {
			i = target_of(op, ops, nr);
			step += i;
		}
	}
	return i == nr && pop(&eval, result);
}
