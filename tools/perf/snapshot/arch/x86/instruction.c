// SPDX-License-Identifier: GPL-2.0
/* What the timing of a function needs to know about an x86 instruction. */
#include <errno.h>
#include <linux/kernel.h>

#include "../../../../arch/x86/include/asm/insn.h"
#include "util/intel-pt-decoder/intel-pt-insn-decoder.h"
#include "snapshot/arch/x86/code.h"

#define REG_SP		4

#define PREFIX_NOTRACK	0x3e
#define PREFIX_LOCK	0xf0

/* The opcode; those that begin with 0x0f have that in the upper byte. */
static unsigned int opcode_of(struct insn *raw)
{
	const insn_byte_t *bytes = raw->opcode.bytes;

	return raw->opcode.nbytes > 1 ? bytes[0] << 8 | bytes[1] : bytes[0];
}

static bool has_prefix(struct insn *raw, insn_byte_t prefix)
{
	return memchr(raw->prefixes.bytes, prefix, sizeof(raw->prefixes.bytes));
}

static bool is_vector(struct insn *raw)
{
	return insn_is_avx_or_xop(raw) || insn_is_rex2(raw);
}

static int modrm_reg(struct insn *raw)
{
	return X86_MODRM_REG(raw->modrm.bytes[0]) + 8 * !!X86_REX_R(raw->rex_prefix.bytes[0]);
}

/* SNAPSHOT_NO_REG if that operand is in memory. */
static int modrm_rm(struct insn *raw)
{
	if (X86_MODRM_MOD(raw->modrm.bytes[0]) != 3)
		return SNAPSHOT_NO_REG;

	return X86_MODRM_RM(raw->modrm.bytes[0]) + 8 * !!X86_REX_B(raw->rex_prefix.bytes[0]);
}

/* The file asks for a shadow stack, to which the kernel's emulation of a call adds nothing. */
static bool wants_shadow_stack(const struct snapshot_executable *exe)
{
	static const u8 features[] = { 0x02, 0, 0, 0xc0, 4, 0, 0, 0 };
	const u8 *image = (u8 *)elf_rawfile(exe->elf, NULL);

	for (size_t i = 0; i < exe->nr_phdrs; i++) {
		const GElf_Phdr *phdr = &exe->phdrs[i];
		const u8 *found;

		if (phdr->p_type != PT_NOTE || !phdr->p_filesz)
			continue;

		found = memmem(image + phdr->p_offset, phdr->p_filesz - 1, features,
			       sizeof(features));
		if (found)
			return found[sizeof(features)] & 2;
	}
	return false;
}

/*
 * The kernel refuses some instructions only when the file is mapped, without a
 * word. Worse, it goes by the opcode alone, and so takes some vector instructions
 * for a jump or a nop, and does that in their place.
 */
static bool can_probe(struct insn *raw, const struct snapshot_insn *insn,
		      const struct snapshot_executable *exe)
{
	static const insn_byte_t refused[] = { 0x26, 0x2e, 0x36, PREFIX_NOTRACK, PREFIX_LOCK };

	for (unsigned int i = 0; i < ARRAY_SIZE(refused); i++) {
		if (has_prefix(raw, refused[i]))
			return false;
	}
	if (is_vector(raw) || insn->kind == SNAPSHOT_INSN_TRAP ||
	    insn->kind == SNAPSHOT_INSN_SYSCALL)
		return false;
	if (insn->kind == SNAPSHOT_INSN_CALL && wants_shadow_stack(exe))
		return false;
	if (!insn->indirect && insn->target && has_prefix(raw, 0x66))
		return false;

	switch (opcode_of(raw)) {
	case 0x07: case 0x17: case 0x1f: case 0x8e:	/* loads of a segment */
	case 0x6c ... 0x6f:				/* port I/O */
	case 0xe4 ... 0xe7:
	case 0xec ... 0xef:
	case 0x9c: case 0x9d:				/* would see the single step */
	case 0xa4 ... 0xa7:				/* strings, which trap for each round */
	case 0xaa ... 0xaf:
	case 0xfa: case 0xfb:
	case 0x0f00: case 0x0f01:			/* system instructions */
		return false;
	case 0x90:					/* with REX.B, an exchange */
		return !X86_REX_B(raw->rex_prefix.bytes[0]);
	default:
		return true;
	}
}

static void find_operand(struct insn *raw, struct snapshot_insn *insn,
			 const struct snapshot_executable *exe)
{
	insn->relative = insn_rip_relative(raw);
	if (insn->relative)
		insn->operand = insn->next + raw->displacement.value;
	else if (exe->ehdr.e_type != ET_EXEC)
		return;
	else if (raw->displacement.nbytes == 4)
		insn->operand = (u32)raw->displacement.value;
	else if (raw->immediate.nbytes == 4 && !insn->target)
		insn->operand = (u32)raw->immediate.value;
}

static void classify_plain(struct insn *raw, struct snapshot_insn *insn)
{
	switch (opcode_of(raw)) {
	case 0x01:	/* add */
		insn->reg = modrm_rm(raw);
		insn->adds = true;
		break;
	case 0x03:
		insn->reg = modrm_reg(raw);
		insn->adds = true;
		break;
	case 0x8d:	/* lea */
		insn->reg = modrm_reg(raw);
		insn->adds = raw->sib.nbytes;
		insn->pops = insn->reg == REG_SP && raw->displacement.value > 0;
		break;
	case 0x89:	/* mov */
		insn->reg = modrm_rm(raw);
		break;
	case 0x8b:
		insn->reg = modrm_reg(raw);
		break;
	case 0x81: case 0x83:	/* add of a constant */
		insn->pops = !X86_MODRM_REG(raw->modrm.bytes[0]) && modrm_rm(raw) == REG_SP &&
			     raw->immediate.value > 0;
		break;
	case 0x58 ... 0x5f:	/* pop */
		insn->reg = (raw->opcode.bytes[0] & 7) + 8 * !!X86_REX_B(raw->rex_prefix.bytes[0]);
		insn->pops = true;
		break;
	case 0xc9:	/* leave */
		insn->pops = true;
		break;
	case 0x90: case 0x0f1f:
		insn->kind = SNAPSHOT_INSN_NOP;
		break;
	case 0xf1: case 0xf4: case 0x0f0b: case 0x0fb9: case 0x0fff:	/* int1, hlt and ud */
		insn->kind = SNAPSHOT_INSN_TRAP;
		break;
	default:
		break;
	}
}

static int classify(struct insn *raw, const struct intel_pt_insn *branch,
		    struct snapshot_insn *insn)
{
	unsigned int opcode = opcode_of(raw);

	switch ((int)branch->op) {
	case INTEL_PT_OP_OTHER:
		/* The decoder takes AMD's XOP for a pop. */
		if (opcode == 0x8f && X86_MODRM_REG(raw->modrm.bytes[0]))
			return -EINVAL;
		classify_plain(raw, insn);
		return 0;
	case INTEL_PT_OP_INT:
	case INTEL_PT_OP_SYSCALL:
		insn->kind = opcode == 0xcc ? SNAPSHOT_INSN_TRAP : SNAPSHOT_INSN_SYSCALL;
		return 0;
	case INTEL_PT_OP_RET:
		insn->kind = SNAPSHOT_INSN_RETURN;
		return opcode == 0xc2 || opcode == 0xc3 ? 0 : -EINVAL;
	case INTEL_PT_OP_CALL:
		insn->kind = SNAPSHOT_INSN_CALL;
		break;
	case INTEL_PT_OP_JCC:
	case INTEL_PT_OP_LOOP:
		insn->condition = (opcode & 0xfff0) == 0xe0 ? SNAPSHOT_IF_COUNTER : opcode & 0xf;
		fallthrough;
	case INTEL_PT_OP_JMP:
		insn->kind = SNAPSHOT_INSN_JUMP;
		break;
	default:
		return -EINVAL;
	}

	insn->indirect = branch->branch == INTEL_PT_BR_INDIRECT;
	if (insn->indirect)
		insn->reg = modrm_rm(raw);
	else
		insn->target = insn->next + branch->rel;
	insn->untracked = has_prefix(raw, PREFIX_NOTRACK);
	return 0;
}

int snapshot_x86__decode(struct snapshot_insn *insn, const struct snapshot_executable *exe,
			 u64 addr)
{
	bool wide = exe->ehdr.e_machine == EM_X86_64;
	struct intel_pt_insn branch;
	struct insn raw;
	const u8 *code;
	u64 size;

	code = snapshot_executable__bytes(exe, addr, PF_X, &size);
	if (!code)
		return -EINVAL;

	size = min_t(u64, size, MAX_INSN_SIZE);
	if (insn_decode(&raw, code, size, wide ? INSN_MODE_64 : INSN_MODE_32) ||
	    intel_pt_get_insn(code, size, wide, &branch))
		return -EINVAL;

	*insn = (struct snapshot_insn){
		.addr = addr,
		.next = addr + raw.length,
		.condition = SNAPSHOT_ALWAYS,
		.reg = SNAPSHOT_NO_REG,
		.locked = *code == PREFIX_LOCK,
	};
	if (!insn_is_avx_or_xop(&raw) && classify(&raw, &branch, insn))
		return -EINVAL;

	if (raw.sib.nbytes && X86_SIB_SCALE(raw.sib.bytes[0]) && opcode_of(&raw) != 0x8d)
		insn->scale = 1 << X86_SIB_SCALE(raw.sib.bytes[0]);
	insn->displaced = insn->scale && raw.displacement.nbytes == 4;
	find_operand(&raw, insn, exe);
	insn->can_probe = can_probe(&raw, insn, exe);
	insn->can_skip = insn_is_avx_or_xop(&raw) || insn->locked ||
			 insn->kind == SNAPSHOT_INSN_NOP;
	return 0;
}

bool snapshot_x86__is_taken(unsigned int condition, u32 flags)
{
	const bool carry = flags & 0x1, parity = flags & 0x4, zero = flags & 0x40;
	const bool sign = flags & 0x80, overflow = flags & 0x800;
	const bool holds[] = {
		overflow, carry, zero, carry || zero, sign, parity, sign != overflow,
		zero || sign != overflow,
	};

	/* The lowest bit negates. */
	return condition >= SNAPSHOT_ALWAYS || holds[condition / 2] != condition % 2;
}
