// SPDX-License-Identifier: GPL-2.0
/*
 * libdwfl has an unwinder, but it wants a session for each address space, parses the tables
 * anew for each frame, and does not say why it has stopped. So only the rules are libdw's.
 */
#include <linux/kernel.h>
#include "snapshot/stack/cfi.h"

#ifdef HAVE_LIBDW_SUPPORT

#include <dwarf.h>
#include <gelf.h>
#include <elfutils/libdw.h>
#include <linux/zalloc.h>
#include "snapshot/base/id-map.h"
#include "snapshot/elf/libelf.h"
#include "snapshot/stack/cfi-check.h"

#define OPERANDS_MAX	8

/* A program's first instructions, for which the dynamic linker has no tables. */
#define ENTRY_SIZE	64

/* What a rule takes, with what libdw keeps of its entry; and one that has expressions. */
#define RULE_BYTES	384
#define FRAME_BYTES	(16 * 1024)

struct snapshot_cfi {
	const struct snapshot_arch_frames *arch;
	Elf *elf;
	Dwarf *dwarf;
	Dwarf_CFI *eh_frame, *debug_frame;
	struct snapshot_eh_frame checked;
	u64 entry, *room;
	u64 rule_bytes;		/* what it has taken from @room */
	bool go;
	struct hashmap rules;	/* by offset */
};

static bool is_go(Elf *elf)
{
	GElf_Shdr shdr;

	return snapshot_libelf__section(elf, "*.gopclntab*", &shdr) ||
	       snapshot_libelf__section(elf, ".go.buildinfo", &shdr);
}

struct snapshot_cfi *snapshot_cfi__open(int fd, u64 *room)
{
	struct snapshot_cfi *cfi = zalloc(sizeof(*cfi));
	GElf_Ehdr ehdr;

	if (!cfi)
		return NULL;

	snapshot_id_map__init(&cfi->rules);
	cfi->room = room;
	cfi->elf = snapshot_libelf__open(fd, &ehdr);
	if (!cfi->elf) {
		snapshot_cfi__close(cfi);
		return NULL;
	}

	cfi->go = is_go(cfi->elf);
	cfi->arch = snapshot_arch__find(ehdr.e_machine)->frames;
	if (!cfi->arch || ehdr.e_ident[EI_CLASS] != ELFCLASS64)
		return cfi;

	cfi->entry = ehdr.e_entry;
	if (snapshot_eh_frame__open(&cfi->checked, cfi->elf))
		cfi->eh_frame = dwarf_getcfi_elf(cfi->elf);
	cfi->dwarf = dwarf_begin_elf(cfi->elf, DWARF_C_READ, NULL);
	cfi->debug_frame = dwarf_getcfi(cfi->dwarf);
	return cfi;
}

void snapshot_cfi__close(struct snapshot_cfi *cfi)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!cfi)
		return;

	hashmap__for_each_entry((&cfi->rules), entry, bucket)
		free(((struct snapshot_cfi_rule *)entry->pvalue)->frame);
	snapshot_id_map__clear(&cfi->rules);
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->dwarf);
	elf_end(cfi->elf);
	free(cfi);
}

static u64 address_of(const struct snapshot_cfi *cfi, u64 offset)
{
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(cfi->elf, i, &phdr); i++) {
		if (phdr.p_type == PT_LOAD && offset - phdr.p_offset < phdr.p_filesz)
			return phdr.p_vaddr + offset - phdr.p_offset;
	}
	return 0;
}

u64 snapshot_cfi__function(const struct snapshot_cfi *cfi, u64 offset)
{
	const u64 address = address_of(cfi, offset);
	const u64 start = cfi->eh_frame ? snapshot_eh_frame__function(&cfi->checked, address) : 0;

	return start ? offset - (address - start) : 0;
}

/* A register that the tables call undefined is mostly one that they do not mention. */
static void read_register(struct snapshot_cfi_rule *rule, Dwarf_Frame *frame, int reg)
{
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(frame, reg, room, &ops, &nr))
		return;

	if (!nr) {
		rule->outermost |= reg == rule->arch->pc && ops;
	} else if (nr == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
		   ops[1].atom == DW_OP_plus_uconst) {
		rule->saved |= BIT_ULL(reg);
		rule->offsets[reg] = ops[1].number;
	} else {
		rule->computed |= BIT_ULL(reg);
	}
}

static void read_rule(struct snapshot_cfi_rule *rule, Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t nr;

	rule->described = dwarf_frame_info(frame, NULL, NULL, &rule->signal) == rule->arch->pc &&
			  !dwarf_frame_cfa(frame, &ops, &nr);
	rule->cfa_reg = -1;
	if (rule->described && nr == 1 && ops->atom == DW_OP_bregx &&
	    ops->number < SNAPSHOT_REGS_MAX) {
		rule->cfa_reg = ops->number;
		rule->cfa_offset = ops->number2;
	}
	for (int reg = 0; rule->described && reg < SNAPSHOT_REGS_MAX; reg++) {
		if (reg != rule->arch->sp)
			read_register(rule, frame, reg);
	}

	rule->frame_pointer = rule->cfa_reg == rule->arch->fp &&
			      rule->cfa_offset == rule->arch->fp_to_cfa;
	if (rule->cfa_reg < 0 || rule->computed)
		rule->frame = frame;
	else
		free(frame);
}

const struct snapshot_cfi_rule *snapshot_cfi__rule(struct snapshot_cfi *cfi, u64 offset)
{
	struct snapshot_cfi_rule *rule = snapshot_id_map__find(&cfi->rules, offset);
	Dwarf_Frame *frame;
	u64 address, bytes;

	if (rule || *cfi->room < RULE_BYTES + FRAME_BYTES)
		return rule;

	rule = snapshot_id_map__findnew(&cfi->rules, offset, sizeof(*rule));
	if (!rule)
		return NULL;

	rule->go = cfi->go;
	rule->arch = cfi->arch;
	address = address_of(cfi, offset);
	if ((cfi->eh_frame && snapshot_eh_frame__is_safe(&cfi->checked, address) &&
	     !dwarf_cfi_addrframe(cfi->eh_frame, address, &frame)) ||
	    !dwarf_cfi_addrframe(cfi->debug_frame, address, &frame))
		read_rule(rule, frame);
	else
		rule->outermost = cfi->entry && address - cfi->entry < ENTRY_SIZE;
	bytes = RULE_BYTES + (rule->frame ? FRAME_BYTES : 0);
	cfi->rule_bytes += bytes;
	*cfi->room -= bytes;
	return rule;
}

u64 snapshot_cfi__rule_bytes(const struct snapshot_cfi *cfi)
{
	return cfi ? cfi->rule_bytes : 0;
}

struct evaluation {
	const struct snapshot_stack_bytes *stack;
	const struct snapshot_registers *regs;
	u64 cfa;
	u64 operands[OPERANDS_MAX];
	unsigned int nr;
};

static bool push(struct evaluation *eval, u64 value)
{
	if (eval->nr == OPERANDS_MAX)
		return false;

	eval->operands[eval->nr++] = value;
	return true;
}

static bool push_register(struct evaluation *eval, u64 reg, u64 offset)
{
	return reg < SNAPSHOT_REGS_MAX && (eval->regs->known & BIT_ULL(reg)) &&
	       push(eval, eval->regs->values[reg] + offset);
}

static bool combine(u8 atom, u64 *left, u64 right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (s64)*left >= (s64)right;
		return true;
	default:
		return false;
	}
}

/* Only the operations of PLTs, signal frames, realigned stacks and OpenSSL's assembly are known. */
static bool operate(struct evaluation *eval, const Dwarf_Op *op)
{
	u64 *top = &eval->operands[eval->nr - !!eval->nr];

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
		return push(eval, eval->cfa);
	case DW_OP_stack_value:
		return true;
	case DW_OP_plus_uconst:
		return eval->nr && combine(DW_OP_plus, top, op->number);
	case DW_OP_deref:
		return eval->nr && snapshot_stack_bytes__read(eval->stack, *top, top);
	case DW_OP_drop:
		return eval->nr && eval->nr--;
	default:
		return eval->nr >= 2 && eval->nr-- && combine(op->atom, top - 1, *top);
	}
}

static bool evaluate(struct evaluation *eval, const Dwarf_Op *ops, size_t nr, u64 *result)
{
	eval->nr = 0;
	for (size_t i = 0; i < nr; i++) {
		if (!operate(eval, &ops[i]))
			return false;
	}
	*result = eval->operands[eval->nr - !!eval->nr];
	return eval->nr;
}

static bool compute_register(struct evaluation *eval, Dwarf_Frame *frame, int reg, u64 *value)
{
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(frame, reg, room, &ops, &nr) || !evaluate(eval, ops, nr, value))
		return false;

	return ops[nr - 1].atom == DW_OP_stack_value || ops[nr - 1].atom == DW_OP_regx ||
	       snapshot_stack_bytes__read(eval->stack, *value, value);
}

static bool find_cfa(struct evaluation *eval, const struct snapshot_cfi_rule *rule)
{
	Dwarf_Op *ops;
	size_t nr;

	if (rule->cfa_reg < 0)
		return !dwarf_frame_cfa(rule->frame, &ops, &nr) &&
		       evaluate(eval, ops, nr, &eval->cfa);

	if (!(eval->regs->known & BIT_ULL(rule->cfa_reg)))
		return false;

	eval->cfa = eval->regs->values[rule->cfa_reg] + rule->cfa_offset;
	return true;
}

bool snapshot_cfi_rule__apply(const struct snapshot_cfi_rule *rule,
			      const struct snapshot_stack_bytes *stack,
			      const struct snapshot_registers *regs,
			      struct snapshot_registers *caller)
{
	struct evaluation eval = { .stack = stack, .regs = regs };

	*caller = *regs;
	caller->known &= rule->arch->callee_saved;
	if (!find_cfa(&eval, rule))
		return false;

	snapshot_registers__set(caller, rule->arch->sp, eval.cfa);
	for (u64 left = rule->saved | rule->computed; left; left &= left - 1) {
		const int reg = __builtin_ctzll(left);
		const u64 slot = eval.cfa + rule->offsets[reg];
		u64 value;

		/* The tables do not follow an epilogue: what it has popped is in its register. */
		if (rule->computed & BIT_ULL(reg) ?
			    compute_register(&eval, rule->frame, reg, &value) :
			    snapshot_stack_bytes__read(stack, slot, &value))
			snapshot_registers__set(caller, reg, value);
		else if ((rule->computed & BIT_ULL(reg)) || slot >= stack->start)
			caller->known &= ~BIT_ULL(reg);
	}
	return snapshot_registers__has(caller, rule->arch->pc);
}

#else /* HAVE_LIBDW_SUPPORT */

struct snapshot_cfi *snapshot_cfi__open(int fd __maybe_unused, u64 *room __maybe_unused)
{
	return NULL;
}

void snapshot_cfi__close(struct snapshot_cfi *cfi __maybe_unused)
{
}

const struct snapshot_cfi_rule *snapshot_cfi__rule(struct snapshot_cfi *cfi __maybe_unused,
						   u64 offset __maybe_unused)
{
	return NULL;
}

u64 snapshot_cfi__rule_bytes(const struct snapshot_cfi *cfi __maybe_unused)
{
	return 0;
}

bool snapshot_cfi_rule__apply(const struct snapshot_cfi_rule *rule __maybe_unused,
			      const struct snapshot_stack_bytes *stack __maybe_unused,
			      const struct snapshot_registers *regs __maybe_unused,
			      struct snapshot_registers *caller __maybe_unused)
{
	return false;
}

#endif /* HAVE_LIBDW_SUPPORT */
