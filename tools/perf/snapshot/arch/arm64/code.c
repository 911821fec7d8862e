// SPDX-License-Identifier: GPL-2.0
/* What the timing of a function needs to know about arm64's instructions. */
#include <errno.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "snapshot/arch/flow.h"
#include "snapshot/arch/arm64/arm64.h"
#include "snapshot/arch/arm64/bti.h"

#define INSN_SIZE	4

/* An exclusive load and its store are never further apart than this many instructions. */
#define EXCLUSIVE_MAX	32
#define STUB_MAX	6

/* The linker's two scratch registers. */
#define REG_IP0		16
#define REG_IP1		17

#define IS(word, mask, value)	(((word) & (mask)) == (value))
#define IS_HINT(word)		IS(word, 0xfffff01f, 0xd503201f)
#define IS_BRANCH(word)		IS(word, 0xfc000000, 0x14000000)
#define IS_RETURN(word)		IS(word, 0xfffff000, 0xd65f0000)
#define IS_INDIRECT_JUMP(word)	IS(word, 0xfeff0000, 0xd61f0000)
#define IS_CLREX(word)		IS(word, 0xfffff0ff, 0xd503305f)
#define LOADS			BIT(22)

static bool read_word(const struct snapshot_executable *exe, u64 addr, u32 *word)
{
	u64 size;
	const u8 *code = snapshot_executable__bytes(exe, addr, PF_X, &size);

	if (!code || size < INSN_SIZE || addr % INSN_SIZE)
		return false;

	*word = get_unaligned_le32(code);
	return true;
}

static u64 target_of(u32 word, u64 addr, unsigned int shift, unsigned int bits)
{
	return addr + INSN_SIZE * sign_extend64(word >> shift, bits - 1);
}

/* Of one register, or of a pair. The pair's encoding without the top bit is a CASP. */
static bool is_exclusive(u32 word)
{
	return IS(word, 0x3fa00000, 0x08000000) || IS(word, 0xbfa00000, 0x88200000);
}

/* The nearest exclusive access in one direction, if the way there is straight; or 0. */
static u32 nearest_exclusive(const struct snapshot_executable *exe, u64 addr, int step)
{
	u32 word;

	for (int i = 0; i < EXCLUSIVE_MAX && read_word(exe, addr, &word); i++, addr += step) {
		if (is_exclusive(word))
			return word;
		if (IS_RETURN(word) || IS_BRANCH(word) || IS_INDIRECT_JUMP(word) || IS_CLREX(word))
			break;
	}
	return 0;
}

/* A trap between an exclusive load and its store makes the store fail, every time. */
static bool is_in_exclusive_pair(const struct snapshot_executable *exe, u64 addr)
{
	const u32 before = nearest_exclusive(exe, addr - INSN_SIZE, -INSN_SIZE);
	const u32 after = nearest_exclusive(exe, addr, INSN_SIZE);

	return (before & LOADS) || (after && !(after & LOADS));
}

/* NOP, the hints that sign a pointer, XPACLRI and BTI. The kernel refuses the others. */
static bool is_steppable_hint(u32 word)
{
	const unsigned int hint = word >> 5 & 0x7f;

	return !hint || hint == 7 || hint == 8 || hint == 10 || (hint >= 24 && hint <= 27) ||
	       (hint & ~6) == 32;
}

/* For an erratum, the linker moves a load to a stub that jumps straight back. */
static bool is_detour(const struct snapshot_executable *exe, const struct snapshot_insn *insn)
{
	u32 moved, back;

	return read_word(exe, insn->target, &moved) && IS(moved, 0x0a000000, 0x08000000) &&
	       read_word(exe, insn->target + INSN_SIZE, &back) && IS_BRANCH(back) &&
	       target_of(back, insn->target + INSN_SIZE, 0, 26) == insn->next &&
	       !snapshot_executable__frame(exe, insn->target).known &&
	       !snapshot_executable__is_go_code(exe, insn->addr);
}

static int decode_register_branch(u32 word, struct snapshot_insn *insn)
{
	static const enum snapshot_insn_kind kinds[] = {
		SNAPSHOT_INSN_JUMP, SNAPSHOT_INSN_CALL, SNAPSHOT_INSN_RETURN,
	};
	const unsigned int kind = word >> 21 & 7;

	if (kind >= ARRAY_SIZE(kinds))
		return -EINVAL;

	insn->kind = kinds[kind];
	insn->indirect = insn->kind != SNAPSHOT_INSN_RETURN;
	insn->reg = word >> 5 & 31;
	/* The kernel refuses those that check a signature. */
	insn->can_probe = !(word & 0x0100fc1f);
	return 0;
}

static int decode_branch(u32 word, struct snapshot_insn *insn,
			 const struct snapshot_executable *exe)
{
	insn->kind = SNAPSHOT_INSN_JUMP;
	if (IS(word, 0x7c000000, 0x14000000)) {				/* b and bl */
		insn->target = target_of(word, insn->addr, 0, 26);
		if (!IS_BRANCH(word))
			insn->kind = SNAPSHOT_INSN_CALL;
		else if (is_detour(exe, insn))
			insn->kind = SNAPSHOT_INSN_PLAIN;
	} else if (IS(word, 0xff000000, 0x54000000)) {			/* b.cond and bc.cond */
		insn->target = target_of(word, insn->addr, 5, 19);
		insn->condition = (word & 0xe) == 0xe ? SNAPSHOT_ALWAYS : word & 0xf;
		insn->can_probe = !(word & 0x10);
	} else if (IS(word, 0x7c000000, 0x34000000)) {			/* cbz and tbz */
		insn->target = target_of(word, insn->addr, 5, word & BIT(25) ? 14 : 19);
		insn->condition = SNAPSHOT_IF_COUNTER;
	} else if (IS(word, 0xfe1f0000, 0xd61f0000)) {
		return decode_register_branch(word, insn);
	} else if (IS(word, 0xff000000, 0xd4000000)) {			/* svc, brk and such */
		insn->kind = IS(word, 0xffe0001f, 0xd4000001) ? SNAPSHOT_INSN_SYSCALL :
								SNAPSHOT_INSN_TRAP;
		insn->can_probe = false;
	} else if (IS(word, 0xffc00000, 0xd5000000)) {			/* system instructions */
		insn->kind = IS_HINT(word) ? SNAPSHOT_INSN_NOP : SNAPSHOT_INSN_PLAIN;
		insn->reg = IS_HINT(word) ? SNAPSHOT_NO_REG : (int)(word & 31);
		/* Of the others, the barriers and the read of the thread's pointer are safe. */
		insn->can_probe = IS_HINT(word) ? is_steppable_hint(word) :
				  IS(word, 0xfffff09f, 0xd503309f) || IS(word, ~31U, 0xd53bd040);
		insn->can_skip = IS_HINT(word);
	} else {
		return -EINVAL;
	}
	return 0;
}

static void decode_memory(u32 word, struct snapshot_insn *insn)
{
	const bool from_stack = (word >> 5 & 31) == ARM64_SP, vector = word & BIT(26);

	if (IS(word, 0x3b000000, 0x18000000)) {				/* a literal */
		static const u8 sizes[2][4] = { { 4, 8, 4, 0 }, { 4, 8, 16, 0 } };

		insn->operand = target_of(word, insn->addr, 5, 19);
		insn->literal = sizes[vector][word >> 30];
		insn->can_probe = false;
		insn->can_skip = vector || (insn->reg > 8 && insn->reg < ARM64_FP - 1);
	} else if (IS(word, 0x3f000000, 0x08000000) && !(word & BIT(23))) {
		insn->can_probe = false;				/* exclusive */
	} else if (IS(word, 0x3b200c00, 0x19000400)) {			/* copies and fills */
		insn->can_probe = false;
	} else if (IS(word, 0x3f201c00, 0x38201800)) {			/* by a scaled index */
		insn->scale = 1 << (word >> 30);
	} else if (IS(word, 0x3bc00000, 0x28c00000) || IS(word, 0x3b600c00, 0x38400400)) {
		insn->pops = from_stack;				/* and then move the base */
	}
}

u64 snapshot_arm64__address_from(u32 word, u64 at)
{
	const s64 offset = 4 * sign_extend64(word >> 5, 18) + (word >> 29 & 3);

	return word & BIT(31) ? (at & ~0xfffULL) + 4096 * offset : at + offset;
}

static void decode_arithmetic(u32 word, struct snapshot_insn *insn,
			      const struct snapshot_executable *exe)
{
	const u32 first = word >> 5 & 31, second = word >> 16 & 31;
	u32 page;

	if (IS(word, 0x9f000000, 0x10000000)) {				/* adr */
		insn->operand = snapshot_arm64__address_from(word, insn->addr);
		insn->is_label = true;
	} else if (IS(word, 0xff000000, 0x8b000000)) {			/* add of two registers */
		insn->adds = true;
		insn->addends = BIT(first) | BIT(second);
		insn->pops = insn->reg == ARM64_SP && (word & BIT(21));
	} else if (IS(word, 0xff800000, 0x91000000)) {			/* add of a constant */
		insn->pops = insn->reg == ARM64_SP;
		/* After an adrp, that gives the address of a jump table. */
		if (read_word(exe, insn->addr - INSN_SIZE, &page) &&
		    IS(page, 0x9f00001f, 0x90000000 | first))
			insn->operand = snapshot_arm64__address_from(page, insn->addr - INSN_SIZE) +
					(word >> 10 & 0xfff);
	}
}

static int decode(struct snapshot_insn *insn, const struct snapshot_executable *exe, u64 addr)
{
	u32 word;

	if (!read_word(exe, addr, &word) || snapshot_executable__is_data(exe, addr))
		return -EINVAL;

	*insn = (struct snapshot_insn){
		.addr = addr, .next = addr + INSN_SIZE, .condition = SNAPSHOT_ALWAYS,
		.reg = word & 31, .can_probe = true,
	};
	if (!(word >> 16)) {						/* udf */
		insn->kind = SNAPSHOT_INSN_TRAP;
		insn->can_probe = false;
	} else if (IS(word, 0x9e000000, 0) || IS(word, 0x1a000000, 0x02000000)) {
		return -EINVAL;						/* not allocated */
	} else if (IS(word, 0x1c000000, 0x14000000)) {
		insn->reg = SNAPSHOT_NO_REG;
		if (decode_branch(word, insn, exe))
			return -EINVAL;
	} else if (IS(word, 0x0a000000, 0x08000000)) {
		decode_memory(word, insn);
	} else {
		decode_arithmetic(word, insn, exe);
	}
	insn->can_probe = insn->can_probe && !is_in_exclusive_pair(exe, addr);
	return 0;
}

static bool is_taken(unsigned int condition, u32 flags)
{
	const bool negative = flags & BIT(31), zero = flags & BIT(30), carry = flags & BIT(29);
	const bool overflow = flags & BIT(28);
	const bool holds[] = {
		zero, carry, negative, overflow, carry && !zero, negative == overflow,
		!zero && negative == overflow,
	};

	/* The lowest bit negates. */
	return condition / 2 >= ARRAY_SIZE(holds) || holds[condition / 2] != condition % 2;
}

static bool is_empty(const struct snapshot_executable *exe __maybe_unused,
		     struct snapshot_frame frame)
{
	return frame.reg == ARM64_SP && !frame.offset;
}

/* A PLT entry or a veneer puts an address in a scratch register, and jumps through that. */
static bool is_stub(const struct snapshot_executable *exe, u64 addr)
{
	u32 word;

	for (int i = 0; i < STUB_MAX && read_word(exe, addr, &word); i++, addr += INSN_SIZE) {
		const unsigned int reg = word >> (IS_INDIRECT_JUMP(word) ? 5 : 0) & 31;

		if (IS_HINT(word))
			continue;
		if (reg != REG_IP0 && reg != REG_IP1)
			break;
		if (IS_INDIRECT_JUMP(word))
			return true;
	}
	return false;
}

static u64 next_branch_to(const struct snapshot_executable *exe, enum snapshot_insn_kind kind,
			  u64 target, u64 from)
{
	const u32 opcode = kind == SNAPSHOT_INSN_CALL ? 0x94000000 : 0x14000000;

	for (size_t i = 0; i < exe->nr_phdrs; i++) {
		const GElf_Phdr *phdr = &exe->phdrs[i];
		u64 addr = round_up(max_t(u64, from, phdr->p_vaddr), INSN_SIZE), size = 0;
		const u8 *code = NULL;

		if (phdr->p_type == PT_LOAD && addr < phdr->p_vaddr + phdr->p_filesz)
			code = snapshot_executable__bytes(exe, addr, PF_X, &size);
		for (u64 at = 0; code && at + INSN_SIZE <= size; at += INSN_SIZE) {
			const u32 word = get_unaligned_le32(code + at);

			if (IS(word, 0xfc000000, opcode) &&
			    target_of(word, addr + at, 0, 26) == target)
				return addr + at;
		}
	}
	return 0;
}

const struct snapshot_arch_code snapshot_arm64_code = {
	.insn_size	= INSN_SIZE,
	.decode		= decode,
	.is_taken	= is_taken,
	.is_empty	= is_empty,
	.is_stub	= is_stub,
	.next_branch_to	= next_branch_to,
	.is_safe_entry	= snapshot_arm64__is_safe_entry,
	.fetch = {
		.flags		= "%pstate",
		.pc		= "%pc",
		.sp		= "%sp",
		.link		= "%lr",
		.goroutine	= "%x28",
		.gogo_argument	= "+8(%sp)",
	},
};
