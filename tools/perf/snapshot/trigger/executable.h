/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_EXECUTABLE_H
#define __PERF_SNAPSHOT_TRIGGER_EXECUTABLE_H

#include <stdbool.h>
#include <string.h>
#include <gelf.h>
#include <elfutils/libdwfl.h>
#include <linux/types.h>

/*
 * A program or library that is to be probed: its functions, its bytes and its
 * unwind tables. All addresses are those that it was linked at. Only names may
 * come from a separate debug file, whose layout is not that of the file that runs.
 */

struct snapshot_function {
	u64 start, end;
	const char *name;	/* as linked; NULL if only the unwind tables know of it */
	bool has_handlers;	/* of exceptions; no branch leads to those */
};

struct snapshot_executable {
	int fd;
	Elf *elf;
	GElf_Ehdr ehdr;
	GElf_Phdr *phdrs;
	size_t nr_phdrs;
	Dwfl *dwfl;
	Dwarf_CFI *cfi;

	/* By address. A symbol may have no size, and several may have one address. */
	struct snapshot_function *symbols, *fdes;
	size_t nr_symbols, nr_fdes;

	u64 go_start, go_end;	/* of what Go's linker laid out */
	bool go_registers;	/* Go functions have their goroutine in a register */
};

/* Where the stack pointer is, before some instruction. */
struct snapshot_frame {
	bool known;
	bool empty;		/* the return address is on top */
	u64 reg, offset;	/* the rule for the caller's stack pointer */
};

int snapshot_executable__open(struct snapshot_executable *exe, const char *path, const char **why);
void snapshot_executable__close(struct snapshot_executable *exe);

const u8 *snapshot_executable__bytes(const struct snapshot_executable *exe, u64 addr, u32 flags,
				     u64 *size);
u64 snapshot_executable__offset(const struct snapshot_executable *exe, u64 addr);
bool snapshot_executable__function_at(const struct snapshot_executable *exe, u64 addr,
				      struct snapshot_function *function);
int snapshot_executable__find(const struct snapshot_executable *exe, const char *name,
			      const struct snapshot_function **symbol);
const struct snapshot_function *snapshot_executable__symbol(const struct snapshot_executable *exe,
							    const char *name);
struct snapshot_frame snapshot_executable__frame(const struct snapshot_executable *exe, u64 addr);

bool snapshot_function__is_piece_of(const struct snapshot_function *piece, const char *name);

static inline bool snapshot_executable__is_x86(const struct snapshot_executable *exe)
{
	return exe->ehdr.e_machine == EM_X86_64 || exe->ehdr.e_machine == EM_386;
}

/* The size of a return address. */
static inline unsigned int snapshot_executable__word(const struct snapshot_executable *exe)
{
	return exe->ehdr.e_machine == EM_386 ? 4 : 8;
}

/* C that is linked into a Go program has no package in its names. */
static inline bool snapshot_executable__is_go(const struct snapshot_executable *exe,
					      const struct snapshot_function *function)
{
	return function->start >= exe->go_start && function->start < exe->go_end &&
	       function->name && strchr(function->name, '.');
}

#endif /* __PERF_SNAPSHOT_TRIGGER_EXECUTABLE_H */
