// SPDX-License-Identifier: GPL-2.0
/* What the rest of the tool asks about x86's instructions. */
#include <stdbool.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "util/intel-pt-decoder/intel-pt-insn-decoder.h"
#include "snapshot/elf/image.h"
#include "snapshot/arch/x86/code.h"

#define PROLOGUE_MAX	32
#define BRANCH_SIZE	5
#define OPCODE_CALL	0xe8
#define OPCODE_JUMP	0xe9

/* How far the prologue at @offset leaves %rsp below %rbp; or -1. The file has no breakpoints. */
static s64 frame_size(const struct snapshot_image *file, u64 offset)
{
	u8 code[INTEL_PT_INSN_BUF_SZ];
	struct intel_pt_insn insn;
	s64 size = -1;

	for (int i = 0; i < PROLOGUE_MAX &&
	     snapshot_image__read(file, code, sizeof(code), offset) &&
	     !intel_pt_get_insn(code, sizeof(code), /*x86_64=*/1, &insn); i++) {
		const int len = insn.length;
		s32 immediate = (s8)code[len - 1];

		offset += len;
		if (len == 7)
			memcpy(&immediate, code + 3, sizeof(immediate));

		if (len == 3 && !memcmp(code, "\x48\x89\xe5", 3))	/* mov %rsp, %rbp */
			size = 0;
		else if (size < 0)
			continue;
		else if (insn.branch != INTEL_PT_BR_NO_BRANCH)
			break;
		else if ((len == 1 || (len == 2 && *code == 0x41)) &&
			 (code[len - 1] & 0xf8) == 0x50)
			size += sizeof(u64);				/* push */
		else if (len < 4 || code[0] != 0x48 || (code[1] & 0xfd) != 0x81)
			continue;
		else if (code[2] == 0xec || code[2] == 0xc4)		/* sub or add, to %rsp */
			size += code[2] == 0xec ? immediate : -immediate;
	}
	return size;
}

/* Direct calls, and the indirect ones of each length. */
static bool ends_in_call(const u8 bytes[SNAPSHOT_CALL_BYTES])
{
	bool found = bytes[SNAPSHOT_CALL_BYTES - 5] == OPCODE_CALL;

	for (unsigned int i = 0; i + 1 < SNAPSHOT_CALL_BYTES; i++)
		found |= bytes[i] == 0xff && (bytes[i + 1] & 0x38) == 0x10;
	return found;
}

static u64 next_branch_to(const struct snapshot_executable *exe, enum snapshot_insn_kind kind,
			  u64 target, u64 from)
{
	const u8 opcode = kind == SNAPSHOT_INSN_CALL ? OPCODE_CALL : OPCODE_JUMP;

	for (size_t i = 0; i < exe->nr_phdrs; i++) {
		const GElf_Phdr *phdr = &exe->phdrs[i];
		u64 start = max_t(u64, from, phdr->p_vaddr), size;
		const u8 *code, *at, *last;

		if (phdr->p_type != PT_LOAD || start >= phdr->p_vaddr + phdr->p_filesz)
			continue;

		code = snapshot_executable__bytes(exe, start, PF_X, &size);
		if (!code || size < BRANCH_SIZE)
			continue;

		last = code + size - BRANCH_SIZE;
		for (at = code; (at = memchr(at, opcode, last + 1 - at)); at++) {
			u64 addr = start + (at - code);

			if (addr + BRANCH_SIZE + (s32)get_unaligned_le32(at + 1) == target)
				return addr;
		}
	}
	return 0;
}

/* A PLT entry: perhaps an endbr, and then a jump through memory. */
static bool is_stub(const struct snapshot_executable *exe, u64 addr)
{
	static const u8 endbr[] = { 0xf3, 0x0f, 0x1e };
	struct snapshot_insn insn;
	const u8 *code;
	u64 size;

	code = snapshot_executable__bytes(exe, addr, PF_X, &size);
	if (code && size > sizeof(endbr) && !memcmp(code, endbr, sizeof(endbr)))
		addr += sizeof(endbr) + 1;

	return !snapshot_x86__decode(&insn, exe, addr) && insn.kind == SNAPSHOT_INSN_JUMP &&
	       insn.indirect && insn.reg == SNAPSHOT_NO_REG;
}

/* The return address is then on top. */
static bool is_empty(const struct snapshot_executable *exe, struct snapshot_frame frame)
{
	if (exe->ehdr.e_machine == EM_386)
		return frame.reg == I386_DWARF_SP && frame.offset == sizeof(u32);
	return frame.reg == X86_64_DWARF_SP && frame.offset == sizeof(u64);
}

const struct snapshot_arch_code snapshot_x86_code = {
	.call_pushes	= true,
	.decode		= snapshot_x86__decode,
	.is_taken	= snapshot_x86__is_taken,
	.is_empty	= is_empty,
	.is_stub	= is_stub,
	.next_branch_to	= next_branch_to,
	.move_entry	= snapshot_x86__move_entry,
	.frame_size	= frame_size,
	.ends_in_call	= ends_in_call,
	.infer		= snapshot_x86__infer,
	.fetch = {
		.flags		= "%flags",
		.pc		= "%ip",
		.sp		= "%sp",
		.goroutine	= "%r14",
		.gogo_argument	= "+0(%sp)",
	},
};
