// SPDX-License-Identifier: GPL-2.0
/* What the rest of the tool asks about x86's instructions. */
#include <stdbool.h>

#include "util/intel-pt-decoder/intel-pt-insn-decoder.h"
#include "snapshot/elf/image.h"
#include "snapshot/arch/x86/code.h"

#define PROLOGUE_MAX	32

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
	bool found = bytes[SNAPSHOT_CALL_BYTES - 5] == X86_OPCODE_CALL;

	for (unsigned int i = 0; i + 1 < SNAPSHOT_CALL_BYTES; i++)
		found |= bytes[i] == 0xff && (bytes[i + 1] & 0x38) == 0x10;
	return found;
}

static u64 next_call_to(const struct snapshot_executable *exe, u64 target, u64 from)
{
	return snapshot_x86__next_branch_to(exe, X86_OPCODE_CALL, target, from);
}

static bool is_called(const struct snapshot_executable *exe, u64 addr)
{
	const struct snapshot_frame frame = snapshot_executable__frame(exe, addr);

	return !frame.known || snapshot_x86__is_empty(exe, frame);
}

const struct snapshot_arch_code snapshot_x86_code = {
	.enter		= snapshot_x86__enter,
	.walk		= snapshot_x86__walk,
	.move_entry	= snapshot_x86__move_entry,
	.only_follows	= snapshot_x86__only_follows,
	.decode		= snapshot_x86__decode,
	.is_taken	= snapshot_x86__is_taken,
	.next_call_to	= next_call_to,
	.is_called	= is_called,
	.frame_size	= frame_size,
	.ends_in_call	= ends_in_call,
	.fetch = {
		.flags		= "%flags",
		.pc		= "%ip",
		.sp		= "%sp",
		.goroutine	= "%r14",
		.gogo_argument	= "+0(%sp)",
	},
};
