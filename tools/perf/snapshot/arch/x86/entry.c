// SPDX-License-Identifier: GPL-2.0
/*
 * Moving the probe of a function's entry to an instruction that the kernel emulates, since a step
 * costs ten times as much. It is the same call there if each instruction on the way has one way in
 * and one way out, and the same arguments if none is written. Nothing that reads or writes memory
 * is passed, since the call may wait for that.
 */
#include <linux/bits.h>
#include <linux/kernel.h>

#include "../../../../arch/x86/include/asm/insn.h"
#include "snapshot/arch/x86/code.h"

#define MOVES_MAX	16
#define NEIGHBOURHOOD	2048

/* As the instructions number them: %rdi, %rsi, %rdx, %rcx, %r8 and %r9; and Go's, with its %r14. */
#define ARGUMENTS	(BIT(7) | BIT(6) | BIT(2) | BIT(1) | BIT(8) | BIT(9))
#define GO_ARGUMENTS	(BIT(0) | BIT(3) | BIT(1) | BIT(7) | BIT(6) | BIT(8) | BIT(REG_G))
#define REG_SP		4
#define REG_G		14

#define WRITES_NONE	16
#define CANNOT_PASS	(-1)

static bool is_endbr(const struct insn *raw)
{
	return raw->length == 4 && !memcmp(raw->kaddr, "\xf3\x0f\x1e\xfa", 4);
}

/* By every kernel; or, for a return, by those that emulate any of a function's exits. */
static bool is_emulated(const struct insn *raw, const struct snapshot_insn *insn)
{
	const u8 *code = raw->kaddr;

	if (insn->kind == SNAPSHOT_INSN_JUMP)
		return !insn->indirect && insn->condition != SNAPSHOT_IF_COUNTER;
	if (insn->kind == SNAPSHOT_INSN_RETURN)
		return true;
	return *code == 0x90 || (code[raw->length == 2 && *code == 0x41] & 0xf8) == 0x50;
}

/* The register that an instruction writes, if it changes nothing else but the flags. */
static int written_by(const struct insn *raw, bool go)
{
	const u8 *opcode = raw->opcode.bytes, modrm = raw->modrm.bytes[0];
	const u8 rex = raw->rex_prefix.bytes[0];
	const int reg = X86_MODRM_REG(modrm) + 8 * !!X86_REX_R(rex);
	const int rm = X86_MODRM_RM(modrm) + 8 * !!X86_REX_B(rex);
	const bool in_memory = raw->modrm.nbytes && X86_MODRM_MOD(modrm) != 3;

	if (is_endbr(raw) || (opcode[0] == 0x0f && opcode[1] == 0x1f))
		return WRITES_NONE;
	if (opcode[0] == 0x8d)						/* lea */
		return reg;
	/* Go compares the stack pointer with its goroutine's limit, which is never paged out. */
	if (in_memory)
		return go && opcode[0] == 0x3b && rm == REG_G ? WRITES_NONE : CANNOT_PASS;

	switch (opcode[0]) {
	case 0x38 ... 0x3d: case 0x84: case 0x85: case 0xa8: case 0xa9:	/* cmp and test */
		return WRITES_NONE;
	case 0x01: case 0x09: case 0x21: case 0x29: case 0x31: case 0x89: case 0xc1: case 0xd1:
		return rm;
	case 0x03: case 0x0b: case 0x23: case 0x2b: case 0x33: case 0x8b: case 0x63:
		return reg;
	case 0x81: case 0x83:
		return X86_MODRM_REG(modrm) == 7 ? WRITES_NONE : rm;
	case 0xb8 ... 0xbf:						/* mov of a constant */
		return (opcode[0] & 7) + 8 * !!X86_REX_B(rex);
	case 0x0f:							/* movzx and movsx */
		return (opcode[1] & 0xf6) == 0xb6 ? reg : CANNOT_PASS;
	default:
		return CANNOT_PASS;
	}
}

/* How many bytes a "sub $N,%rsp" takes, or 0. */
static int stack_taken_by(const struct insn *raw)
{
	const u8 *code = raw->kaddr;

	if (raw->length < 4 || code[0] != 0x48 || (code[1] & 0xfd) != 0x81 || code[2] != 0xec)
		return 0;
	return max(raw->immediate.value, 0);
}

static bool can_pass(const struct snapshot_flow *flow, const struct insn *raw)
{
	const int reg = written_by(raw, flow->go);

	if (is_endbr(raw))
		return true;
	/* The marks do not show where a switch leads. */
	if (raw->vex_prefix.nbytes || raw->rex_prefix.nbytes > 1 || reg == CANNOT_PASS ||
	    (snapshot_flow__has_edge(flow, SNAPSHOT_EDGE_SWITCH) && !flow->go))
		return false;
	if (reg == REG_SP)
		return stack_taken_by(raw);
	return !(BIT(reg) & (flow->go ? GO_ARGUMENTS : ARGUMENTS));
}

/* The lowest address past @after that @function jumps to, or else @limit. */
static u64 first_target(const struct snapshot_executable *exe,
			const struct snapshot_function *function, u64 after, u64 limit)
{
	struct snapshot_insn insn = { .next = function->start };

	while (insn.next < function->end && !snapshot_x86__decode(&insn, exe, insn.next)) {
		if (insn.kind == SNAPSHOT_INSN_JUMP && !insn.indirect && insn.target > after)
			limit = min(limit, insn.target);
	}
	return limit;
}

/* In assembly, a function's neighbours may share its code, as glibc's mempcpy() does. */
static u64 first_shared(const struct snapshot_flow *flow)
{
	const u64 entry = flow->entry.addr, own = flow->parts[0].function.start;
	struct snapshot_function function;
	u64 limit = ~0ULL;

	for (u64 at = own - min_t(u64, own, NEIGHBOURHOOD); at < own + NEIGHBOURHOOD; at++) {
		if (!snapshot_executable__function_at(flow->exe, at, &function))
			continue;
		if (function.start != own)
			limit = first_target(flow->exe, &function, entry, limit);
		at = max(at, function.end - 1);
	}
	return limit;
}

void snapshot_x86__move_entry(struct snapshot_flow *flow)
{
	struct snapshot_insn insn = flow->entry;
	unsigned int depth = 0;

	for (int i = 0; i < MOVES_MAX && flow->exe->ehdr.e_machine == EM_X86_64; i++) {
		struct snapshot_function function;
		struct insn raw;
		u64 size;

		if (insn_decode(&raw, snapshot_executable__bytes(flow->exe, insn.addr, PF_X, &size),
				insn.next - insn.addr, INSN_MODE_64))
			return;

		if (insn.can_probe && is_emulated(&raw, &insn)) {
			if (i && insn.addr < first_shared(flow)) {
				flow->entry = insn;
				flow->entry_depth = depth;
			}
			return;
		}

		/* In assembly, another function may begin in the middle of this one. */
		if (!can_pass(flow, &raw) || !snapshot_flow__only_follows(flow, &insn) ||
		    !snapshot_executable__function_at(flow->exe, insn.next, &function) ||
		    function.start > flow->parts[0].function.start ||
		    snapshot_x86__decode(&insn, flow->exe, insn.next))
			return;
		depth += stack_taken_by(&raw);
	}
}
