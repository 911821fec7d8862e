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

struct machine {
	const struct snapshot_expression_input *input;
	u64 operands[OPERANDS_MAX];
	unsigned int nr;
};

static bool push(struct machine *machine, u64 value)
{
	if (machine->nr == OPERANDS_MAX)
		return false;

	machine->operands[machine->nr++] = value;
	return true;
}

static bool pop(struct machine *machine, u64 *value)
{
	if (!machine->nr)
		return false;

	*value = machine->operands[--machine->nr];
	return true;
}

static bool pick(struct machine *machine, u64 depth)
{
	return depth < machine->nr && push(machine, machine->operands[machine->nr - 1 - depth]);
}

static bool push_register(struct machine *machine, u64 reg, u64 offset)
{
	const struct snapshot_registers *regs = machine->input->regs;

	return reg < SNAPSHOT_REGS_MAX && snapshot_registers__has(regs, reg) &&
	       push(machine, regs->values[reg] + offset);
}

static bool load(struct machine *machine, u64 size)
{
	u64 value;

	return size - 1 < sizeof(value) && pop(machine, &value) &&
	       snapshot_stack_bytes__read(machine->input->stack, value, &value) &&
	       push(machine, value & ~0ULL >> (64 - 8 * size));
}

static bool combine(struct machine *machine, u8 atom, u64 left, u64 right)
{
	switch (atom) {
	case DW_OP_plus:
		return push(machine, left + right);
	case DW_OP_minus:
		return push(machine, left - right);
	case DW_OP_mul:
		return push(machine, left * right);
	case DW_OP_div:
		return right && push(machine, right == ~0ULL ? -left : (u64)((s64)left / (s64)right));
	case DW_OP_mod:
		return right && push(machine, left % right);
	case DW_OP_and:
		return push(machine, left & right);
	case DW_OP_or:
		return push(machine, left | right);
	case DW_OP_xor:
		return push(machine, left ^ right);
	case DW_OP_shl:
		return push(machine, left << right % 64);
	case DW_OP_shr:
		return push(machine, left >> right % 64);
	case DW_OP_shra:
		return push(machine, (s64)left >> right % 64);
	case DW_OP_eq:
	case DW_OP_ne:
		return push(machine, (left == right) == (atom == DW_OP_eq));
	case DW_OP_ge:
	case DW_OP_lt:
		return push(machine, ((s64)left >= (s64)right) == (atom == DW_OP_ge));
	case DW_OP_gt:
	case DW_OP_le:
		return push(machine, ((s64)left > (s64)right) == (atom == DW_OP_gt));
	case DW_OP_swap:
		return push(machine, right) && push(machine, left);
	default:
		return false;
	}
}

static bool operate(struct machine *machine, const Dwarf_Op *op)
{
	u64 a, b, c;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(machine, op->number, op->number2);
	case DW_OP_regx:
		return push_register(machine, op->number, 0);
	case DW_OP_call_frame_cfa:
		return push(machine, machine->input->cfa);
	case DW_OP_nop:
	case DW_OP_stack_value:
		return true;
	case DW_OP_dup:
	case DW_OP_over:
		return pick(machine, op->atom == DW_OP_over);
	case DW_OP_pick:
		return pick(machine, op->number);
	case DW_OP_drop:
		return pop(machine, &a);
	case DW_OP_rot:
		return pop(machine, &a) && pop(machine, &b) && pop(machine, &c) &&
		       push(machine, a) && push(machine, c) && push(machine, b);
	case DW_OP_deref:
		return load(machine, sizeof(u64));
	case DW_OP_deref_size:
		return load(machine, op->number);
	case DW_OP_plus_uconst:
		return pop(machine, &a) && push(machine, a + op->number);
	case DW_OP_neg:
		return pop(machine, &a) && push(machine, -a);
	case DW_OP_not:
		return pop(machine, &a) && push(machine, ~a);
	case DW_OP_abs:
		return pop(machine, &a) && push(machine, (s64)a < 0 ? -a : a);
	default:
		return pop(machine, &b) && pop(machine, &a) && combine(machine, op->atom, a, b);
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
	struct machine machine = { .input = input };
	size_t i = 0;

	for (int step = 0; i < nr && step < STEPS_MAX; step++) {
		const Dwarf_Op *op = &ops[i++];
		u64 taken = op->atom == DW_OP_skip;

		if (op->atom == DW_OP_bra ? !pop(&machine, &taken) : !taken && !operate(&machine, op))
			return false;
		if (taken) {
			i = target_of(op, ops, nr);
			step += i;
		}
	}
	return i == nr && pop(&machine, result);
}
