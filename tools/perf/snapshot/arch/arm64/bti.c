// SPDX-License-Identifier: GPL-2.0
/*
 * A call through a pointer leaves a mark in PSTATE, which the next instruction clears. One that the
 * kernel simulates for a probe does not. If the mark lasts until a caller with BTI goes on, that
 * gets a SIGILL.
 */
#include <string.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

#include "snapshot/arch/arm64/arm64.h"
#include "snapshot/arch/arm64/bti.h"

/* Only the entry and a tail call can have probes before a return's. */
#define PROBES_BEFORE	2

#define IS_ADR(word)	(((word) & 0x1f000000) == 0x10000000)
#define IS_ADD(word)	(((word) & 0xffc00000) == 0x91000000)
#define LOW_BITS	0xfffULL

/* Whether a return can come after nothing but @steps instructions that would be simulated. */
static bool returns_within(const struct snapshot_executable *exe, u64 addr, int steps)
{
	struct snapshot_insn insn;
	u64 size;

	if (snapshot_arm64_code.decode(&insn, exe, addr))
		return false;
	if (insn.kind == SNAPSHOT_INSN_RETURN || !steps)
		return insn.kind == SNAPSHOT_INSN_RETURN;
	if (IS_ADR(get_unaligned_le32(snapshot_executable__bytes(exe, addr, PF_X, &size))))
		return returns_within(exe, insn.next, steps - 1);
	if (insn.kind != SNAPSHOT_INSN_JUMP || insn.indirect)
		return false;
	return returns_within(exe, insn.target, steps - 1) ||
	       (insn.condition != SNAPSHOT_ALWAYS && returns_within(exe, insn.next, steps - 1));
}

/* An export, a relocation and a pointer all hold the address. Code makes it in one part or two. */
static bool may_be_pointed_to(const struct snapshot_executable *exe, u64 addr)
{
	bool has_page = false, has_rest = false;

	for (size_t i = 0; i < exe->nr_phdrs; i++) {
		const GElf_Phdr *phdr = &exe->phdrs[i];
		const u8 *bytes = NULL;
		u64 size;

		if (phdr->p_type == PT_LOAD)
			bytes = snapshot_executable__bytes(exe, phdr->p_vaddr, PF_R, &size);
		if (bytes && memmem(bytes, size, &addr, sizeof(addr)))
			return true;

		for (u64 at = 0; bytes && (phdr->p_flags & PF_X) && at + 4 <= size; at += 4) {
			const u32 word = get_unaligned_le32(bytes + at);
			const u64 made = IS_ADR(word) ?
					 snapshot_arm64__address_from(word, phdr->p_vaddr + at) : 0;

			if (made == addr)
				return true;
			has_page |= IS_ADR(word) && made == (addr & ~LOW_BITS);
			has_rest |= IS_ADD(word) && (word >> 10 & LOW_BITS) == (addr & LOW_BITS);
		}
	}
	return has_page && has_rest;
}

bool snapshot_arm64__is_safe_entry(const struct snapshot_executable *exe, u64 addr)
{
	return snapshot_executable__is_go_code(exe, addr) ||
	       !returns_within(exe, addr, PROBES_BEFORE) || !may_be_pointed_to(exe, addr);
}
