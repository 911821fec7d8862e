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
#include "snapshot/elf/extract.h"
#include "snapshot/elf/libelf.h"
#include "snapshot/arch/flow.h"
#include "snapshot/stack/cfi-check.h"
#include "snapshot/stack/expression.h"

/* A program's first instructions, for which the dynamic linker has no tables. */
#define ENTRY_SIZE	64

/* What a rule takes, with what libdw keeps of its entry; and one that has expressions. */
#define RULE_BYTES	448
#define FRAME_BYTES	(16 * 1024)

struct snapshot_cfi {
	const struct snapshot_arch_frames *arch;
	Elf *elf;
	Dwarf *dwarf;
	Dwarf_CFI *eh_frame, *debug_frame;
	struct snapshot_eh_frame checked;
	const struct snapshot_arch_code *decoder;
	Elf_Data *code;		/* for which there are no tables; or NULL */
	u64 code_offset;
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

/* libdw would inflate it to any size that it claims. */
static void open_debug_frame(struct snapshot_cfi *cfi, bool confined)
{
	GElf_Shdr shdr;
	Elf_Scn *section = snapshot_libelf__section(cfi->elf, ".*debug_frame", &shdr);
	GElf_Chdr chdr;

	if (!section || shdr.sh_type == SHT_NOBITS)
		return;

	/* That of Go is large, and may be in either compressed form. */
	if (cfi->go && confined)
		goto open;

	if (shdr.sh_flags & SHF_COMPRESSED) {
		if (!gelf_getchdr(section, &chdr) || chdr.ch_size > *cfi->room / 2 ||
		    elf_compress(section, 0, 0) < 0)
			return;

		cfi->rule_bytes += chdr.ch_size;
		*cfi->room -= chdr.ch_size;
	}
	if (!snapshot_debug_frame__is_safe(cfi->elf, elf_getdata(section, NULL)))
		return;
open:
	cfi->dwarf = dwarf_begin_elf(cfi->elf, DWARF_C_READ, NULL);
	cfi->debug_frame = dwarf_getcfi(cfi->dwarf);
}

static void open_code(struct snapshot_cfi *cfi, const struct snapshot_arch_code *decoder)
{
	GElf_Shdr shdr;
	Elf_Scn *section = snapshot_libelf__section(cfi->elf, SNAPSHOT_UNWIND_CODE, &shdr);

	if (!section || !decoder || !decoder->infer)
		return;

	cfi->decoder = decoder;
	cfi->code = elf_rawdata(section, NULL);
	cfi->code_offset = shdr.sh_offset;
}

struct snapshot_cfi *snapshot_cfi__open(int fd, u64 *room, bool confined)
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
	open_debug_frame(cfi, confined);
	open_code(cfi, snapshot_arch__find(ehdr.e_machine)->code);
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
		rule->outermost |= reg == rule->arch->link && ops;
	} else if (nr == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
		   ops[1].atom == DW_OP_plus_uconst) {
		rule->saved |= BIT_ULL(reg);
		rule->offsets[reg] = ops[1].number;
	} else if (nr == 1 && ops[0].atom == DW_OP_call_frame_cfa) {
		rule->saved |= BIT_ULL(reg);
	} else {
		rule->computed |= BIT_ULL(reg);
	}
}

static bool has_frame_pointer(const struct snapshot_cfi_rule *rule)
{
	const struct snapshot_arch_frames *arch = rule->arch;

	if (arch->fp_to_cfa)
		return rule->cfa_reg == arch->fp && rule->cfa_offset == arch->fp_to_cfa;

	/* The tables then show only that the two registers are saved as a frame's record. */
	return (rule->saved & BIT_ULL(arch->fp)) && (rule->saved & BIT_ULL(arch->link)) &&
	       rule->offsets[arch->link] == rule->offsets[arch->fp] + (int)sizeof(u64);
}

static void read_rule(struct snapshot_cfi_rule *rule, Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t nr;

	rule->described = dwarf_frame_info(frame, NULL, NULL, &rule->signal) == rule->arch->link &&
			  !dwarf_frame_cfa(frame, &ops, &nr);
	rule->cfa_reg = -1;
	if (rule->described && nr == 1 && ops->atom == DW_OP_bregx &&
	    ops->number < SNAPSHOT_REGS_MAX) {
		rule->cfa_reg = ops->number;
		rule->cfa_offset = ops->number2;
	}
	for (int reg = 0; rule->described && reg <= rule->arch->link; reg++) {
		if (reg != rule->arch->sp)
			read_register(rule, frame, reg);
	}

	rule->frame_pointer = has_frame_pointer(rule);
	if (rule->cfa_reg < 0 || rule->computed)
		rule->frame = frame;
	else
		free(frame);
}

static void infer_rule(const struct snapshot_cfi *cfi, struct snapshot_cfi_rule *rule, u64 offset,
		       bool returns)
{
	struct snapshot_inferred found;

	if (!cfi->code || !cfi->code->d_buf ||
	    !cfi->decoder->infer(cfi->code->d_buf, cfi->code->d_size,
				 offset + returns - cfi->code_offset, returns, &found))
		return;

	rule->described = true;
	rule->inferred = true;
	rule->cfa_reg = found.cfa_reg;
	rule->cfa_offset = found.cfa_offset;
	rule->saved = found.saved;
	memcpy(rule->offsets, found.offsets, sizeof(rule->offsets));
}

const struct snapshot_cfi_rule *snapshot_cfi__rule(struct snapshot_cfi *cfi, u64 offset,
						   bool returns)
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
	else if (cfi->entry && address - cfi->entry < ENTRY_SIZE)
		rule->outermost = true;
	else
		infer_rule(cfi, rule, offset, returns);
	bytes = RULE_BYTES + (rule->frame ? FRAME_BYTES : 0);
	cfi->rule_bytes += bytes;
	*cfi->room -= bytes;
	return rule;
}

u64 snapshot_cfi__rule_bytes(const struct snapshot_cfi *cfi)
{
	return cfi ? cfi->rule_bytes : 0;
}

static bool compute_register(const struct snapshot_expression_input *eval, Dwarf_Frame *frame,
			     int reg, u64 *value)
{
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(frame, reg, room, &ops, &nr) ||
	    !snapshot_expression__evaluate(eval, ops, nr, value))
		return false;

	return ops[nr - 1].atom == DW_OP_stack_value || ops[nr - 1].atom == DW_OP_regx ||
	       snapshot_stack_bytes__read(eval->stack, *value, value);
}

static bool find_cfa(struct snapshot_expression_input *eval, const struct snapshot_cfi_rule *rule)
{
	const struct snapshot_arch_frames *arch = rule->arch;
	Dwarf_Op *ops;
	size_t nr;

	if (rule->cfa_reg < 0)
		return !dwarf_frame_cfa(rule->frame, &ops, &nr) &&
		       snapshot_expression__evaluate(eval, ops, nr, &eval->cfa);

	if (snapshot_registers__has(eval->regs, rule->cfa_reg)) {
		eval->cfa = eval->regs->values[rule->cfa_reg] + rule->cfa_offset;
		return true;
	}

	/* A step without tables may have lost the stack pointer, but not the frame's record. */
	eval->cfa = eval->regs->values[arch->fp] - rule->offsets[arch->fp];
	return rule->cfa_reg == arch->sp && rule->frame_pointer &&
	       snapshot_registers__has(eval->regs, arch->fp) &&
	       eval->cfa - rule->cfa_offset >= eval->regs->values[arch->sp];
}

bool snapshot_cfi_rule__apply(const struct snapshot_cfi_rule *rule,
			      const struct snapshot_stack_bytes *stack,
			      const struct snapshot_registers *regs,
			      struct snapshot_registers *caller)
{
	const struct snapshot_arch_frames *arch = rule->arch;
	struct snapshot_expression_input eval = { .stack = stack, .regs = regs };
	u64 link;

	*caller = *regs;
	caller->known &= arch->callee_saved | (arch->link == arch->pc ? 0 : BIT_ULL(arch->link));
	if (!find_cfa(&eval, rule))
		return false;

	snapshot_registers__set(caller, arch->sp, eval.cfa);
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
	if (!snapshot_registers__has(caller, arch->link))
		return false;

	caller->known &= ~BIT_ULL(arch->link);
	link = caller->values[arch->link];
	snapshot_registers__set(caller, arch->pc, arch->strip ? arch->strip(link) : link);
	return true;
}

#else /* HAVE_LIBDW_SUPPORT */

struct snapshot_cfi *snapshot_cfi__open(int fd __maybe_unused, u64 *room __maybe_unused,
					bool confined __maybe_unused)
{
	return NULL;
}

void snapshot_cfi__close(struct snapshot_cfi *cfi __maybe_unused)
{
}

const struct snapshot_cfi_rule *snapshot_cfi__rule(struct snapshot_cfi *cfi __maybe_unused,
						   u64 offset __maybe_unused,
						   bool returns __maybe_unused)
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
