// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a frame's size in code that has no unwind tables and no frame pointer, as musl's is.
 *
 * Every way from the instruction to a return is followed, with what it does to the stack pointer.
 * A way may run past a call that never returns, and into other code. But the stack is aligned at
 * each call, and so such a way ends misaligned and is dropped. All that are left must agree.
 */
#include <linux/kernel.h>

#include "../../../../arch/x86/include/asm/insn.h"
#include "snapshot/arch/x86/code.h"

#define STEPS_MAX	4096
#define BRANCHES_MAX	48
#define ALIGNMENT	16
#define WORD		8

/* As the instructions number them. */
#define REG_SP		4
#define REG_BP		5

#define UNKNOWN		(-1)

/* What a register has: another, as it was at the first instruction, and an offset. */
struct value {
	int reg;
	s32 offset;
};

struct way {
	size_t at;
	struct value sp, bp;
	struct value called;		/* the stack pointer at the last call */
	struct value slots[16];		/* where each register was popped from */
	u32 pushed;			/* those that a prologue on the way has saved */
};

enum outcome { GOES_ON, BRANCHES, RETURNS, DROPPED };

static const s8 dwarf_numbers[16] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

static void pop(struct way *way, int reg)
{
	/* What was pushed on the way is in its register still. */
	if (!(way->pushed & BIT(reg)))
		way->slots[reg] = way->sp;
	way->pushed &= ~BIT(reg);
	way->sp.offset += WORD;
	if (reg == REG_BP || reg == REG_SP)
		*(reg == REG_SP ? &way->sp : &way->bp) = (struct value){ UNKNOWN, 0 };
}

static struct value value_of(const struct way *way, int reg, s32 offset)
{
	const struct value value = reg == REG_SP ? way->sp : way->bp;

	if (reg != REG_SP && reg != REG_BP)
		return (struct value){ UNKNOWN, 0 };
	return (struct value){ value.reg, (u32)value.offset + offset };
}

static void set(struct way *way, int reg, struct value value)
{
	if (reg == REG_SP)
		way->sp = value;
	else if (reg == REG_BP)
		way->bp = value;
}

/* Compilers change the stack pointer in no other way than these. */
static void compute(struct way *way, const struct insn *raw)
{
	const u8 modrm = raw->modrm.bytes[0], rex = raw->rex_prefix.bytes[0];
	const int reg = X86_MODRM_REG(modrm) + 8 * !!X86_REX_R(rex), operation = reg % 8;
	const int base = X86_MODRM_RM(modrm) + 8 * !!X86_REX_B(rex);
	const int rm = X86_MODRM_MOD(modrm) == 3 ? base : UNKNOWN;
	const bool has_base = X86_MODRM_MOD(modrm) &&
			      (!raw->sib.nbytes || raw->sib.bytes[0] == 0x24);
	const u32 immediate = raw->immediate.value;

	switch (raw->opcode.bytes[0]) {
	case 0x81: case 0x83:						/* add, sub; not cmp */
		if (operation != 7)
			set(way, rm, value_of(way, operation && operation != 5 ? UNKNOWN : rm,
					      operation ? -immediate : immediate));
		break;
	case 0x89:							/* mov */
		set(way, rm, value_of(way, reg, 0));
		break;
	case 0x8b:
		set(way, reg, value_of(way, rm, 0));
		break;
	case 0x8d:							/* lea */
		set(way, reg, value_of(way, has_base ? base : UNKNOWN, raw->displacement.value));
		break;
	case 0x01: case 0x21: case 0x29: case 0x31:			/* with another register */
		set(way, rm, value_of(way, UNKNOWN, 0));
		break;
	case 0x03: case 0x23: case 0x2b: case 0x33:
		set(way, reg, value_of(way, UNKNOWN, 0));
		break;
	default:
		break;
	}
}

static bool is_aligned(struct value a, struct value b)
{
	return a.reg == UNKNOWN || a.reg != b.reg || (a.offset - b.offset) % ALIGNMENT == 0;
}

static enum outcome call(struct way *way)
{
	const bool aligned = is_aligned(way->called, way->sp);

	way->called = way->sp;
	return aligned ? GOES_ON : DROPPED;
}

/* For a conditional jump, *@other gets the target. */
static enum outcome execute(struct way *way, const struct insn *raw, size_t *other)
{
	const u8 *opcode = raw->opcode.bytes;
	const int reg = (opcode[0] & 7) + 8 * !!X86_REX_B(raw->rex_prefix.bytes[0]);
	const int operation = X86_MODRM_REG(raw->modrm.bytes[0]);

	way->at += raw->length;
	*other = way->at + raw->immediate.value;
	if (raw->vex_prefix.nbytes)
		return GOES_ON;

	switch (opcode[0]) {
	case 0x50 ... 0x57:
		/* It is in a prologue if no call has come yet, or after an epilogue. */
		if (way->called.reg == UNKNOWN || way->slots[reg].reg)
			way->pushed |= BIT(reg);
		fallthrough;
	case 0x68: case 0x6a: case 0x9c:
		way->sp.offset -= WORD;
		return GOES_ON;
	case 0x58 ... 0x5f:
		pop(way, reg);
		return GOES_ON;
	case 0xc9:							/* leave */
		way->sp = way->bp;
		pop(way, REG_BP);
		return GOES_ON;
	case 0xc3:
		way->sp.offset += WORD;
		return way->sp.reg != UNKNOWN && is_aligned(way->called, way->sp) ?
			RETURNS : DROPPED;
	case 0xe8:
		return call(way);
	case 0xe9: case 0xeb:
		way->at = *other;
		return GOES_ON;
	case 0x70 ... 0x7f: case 0xe0 ... 0xe3:
		return BRANCHES;
	case 0x0f:
		return opcode[1] == 0x0b ? DROPPED :
		       (opcode[1] & 0xf0) == 0x80 ? BRANCHES : GOES_ON;
	case 0xff:
		way->sp.offset -= operation == 6 ? WORD : 0;
		return operation == 2 ? call(way) :
		       operation < 2 || operation == 6 ? GOES_ON : DROPPED;
	case 0x00: case 0x8f: case 0x9d: case 0xc2: case 0xcc: case 0xf4:
		return DROPPED;
	default:
		compute(way, raw);
		return GOES_ON;
	}
}

/* Returns false if the way does not agree with the @rule of those before it. */
static bool add_way(struct snapshot_inferred *rule, const struct way *way)
{
	if (rule->saved)
		return rule->cfa_reg == dwarf_numbers[way->sp.reg] &&
		       rule->cfa_offset == way->sp.offset;

	rule->cfa_reg = dwarf_numbers[way->sp.reg];
	rule->cfa_offset = way->sp.offset;
	rule->saved = BIT(X86_64_DWARF_PC);
	rule->offsets[X86_64_DWARF_PC] = -WORD;
	for (int reg = 0; reg < 16; reg++) {
		const int number = dwarf_numbers[reg];

		if (way->slots[reg].reg != way->sp.reg ||
		    !(snapshot_x86_64_frames.callee_saved & BIT(number)))
			continue;

		rule->saved |= BIT(number);
		rule->offsets[number] = way->slots[reg].offset - way->sp.offset;
	}
	return rule->cfa_offset >= WORD;
}

/* A collision only drops a way. */
static bool is_new(u8 *seen, size_t nr_bits, const struct way *way)
{
	const size_t bit = (way->at + (u32)way->sp.offset * 2654435761U) % nr_bits;
	const bool was = seen[bit / 8] & 1 << bit % 8;

	seen[bit / 8] |= 1 << bit % 8;
	return !was;
}

bool snapshot_x86__infer(const u8 *code, size_t size, size_t at, bool returns,
			 struct snapshot_inferred *rule)
{
	struct way ways[BRANCHES_MAX], *way = ways;
	u8 seen[8191] = { };

	*rule = (struct snapshot_inferred){ };
	*way = (struct way){
		at, { REG_SP, 0 }, { REG_BP, 0 }, .called = { returns ? REG_SP : UNKNOWN, 0 },
	};
	for (int step = 0; step < STEPS_MAX; step++) {
		enum outcome outcome = DROPPED;
		struct insn raw;
		size_t other;

		if (way->at < size && is_new(seen, 8 * sizeof(seen), way) &&
		    !insn_decode(&raw, code + way->at,
				 min_t(size_t, MAX_INSN_SIZE, (size - way->at)),
				 INSN_MODE_64))
			outcome = execute(way, &raw, &other);

		if (outcome == RETURNS && !add_way(rule, way))
			return false;
		if (outcome == BRANCHES && way + 1 < ways + BRANCHES_MAX) {
			way[1] = *way;
			way++->at = other;
		} else if (outcome >= RETURNS && way-- == ways) {
			break;
		}
	}
	return rule->saved;
}
