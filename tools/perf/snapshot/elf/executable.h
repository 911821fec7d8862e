/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program or library that is to be probed: its functions, its bytes and its unwind
 * tables. Addresses are those that it was linked at. Only names may come from a
 * separate debug file, whose layout is not that of the file that runs. An open file
 * belongs to one thread.
 */
#ifndef __PERF_SNAPSHOT_ELF_EXECUTABLE_H
#define __PERF_SNAPSHOT_ELF_EXECUTABLE_H

#include <stdbool.h>
#include <string.h>
#include <gelf.h>
#include <elfutils/libdwfl.h>
#include <linux/types.h>

#include "util/strbuf.h"

/* A range of code. */
struct snapshot_function {
	u64 start;
	u64 end;		/* the address after it */
	const char *name;	/* as linked; NULL if only the unwind tables know of it */
	bool has_handlers;	/* it has exception handlers, to which no branch leads */
};

struct snapshot_executable {
	int fd;			/* the file, or -1 */
	Elf *elf;		/* the file, mapped by libelf */
	GElf_Ehdr ehdr;
	GElf_Phdr *phdrs;
	size_t nr_phdrs;
	Dwfl *dwfl;		/* owns the names */
	Dwfl_Module *module;	/* the file in @dwfl */
	Dwarf_CFI *cfi;		/* its unwind tables, or NULL */

	/* By address. One may have no size, and several may have one address. */
	struct snapshot_function *symbols;
	struct snapshot_function *fdes;	/* the ranges in the unwind tables, by address */
	size_t nr_symbols;
	size_t nr_fdes;

	struct snapshot_function *data;	/* what mapping symbols say is no code, by address */
	size_t nr_data;
	struct strbuf go_names;		/* owns the names that are from Go's own table */

	u64 go_start;		/* the first address that Go's linker laid out */
	u64 go_end;		/* the address after the last */
	bool go_registers;	/* Go functions have their goroutine in a register */
};

/* Where the stack pointer is, before some instruction. */
struct snapshot_frame {
	bool known;	/* the unwind tables cover the instruction */
	u64 reg;	/* the caller's stack pointer is this register */
	u64 offset;	/* added to @reg */
};

/* On an error, @why says what is wrong. Call snapshot_executable__close() even then. */
int snapshot_executable__open(struct snapshot_executable *exe, const char *path, const char **why);

void snapshot_executable__close(struct snapshot_executable *exe);

/* The bytes at @addr in a segment with the PF_ @flags, or NULL. @size gets how many follow. */
const u8 *snapshot_executable__bytes(const struct snapshot_executable *exe, u64 addr, u32 flags,
				     u64 *size);

/* Where code is in the file. @addr must be in an executable segment. */
u64 snapshot_executable__offset(const struct snapshot_executable *exe, u64 addr);

bool snapshot_executable__function_at(const struct snapshot_executable *exe, u64 addr,
				      struct snapshot_function *function);

/* Whether the symbols say that an address among the code has data, as they do on Arm. */
bool snapshot_executable__is_data(const struct snapshot_executable *exe, u64 addr);

/* The segment with those PF_ @flags that loads @addr from the file, or NULL. */
const GElf_Phdr *snapshot_executable__segment(const struct snapshot_executable *exe, u64 addr,
					      u32 flags);

Elf_Data *snapshot_executable__section(const struct snapshot_executable *exe, const char *name,
				       GElf_Shdr *shdr);

/* The debugging information, maybe from another file; or NULL. Add @bias to its addresses. */
Dwarf *snapshot_executable__dwarf(struct snapshot_executable *exe, Dwarf_Addr *bias);

/* Look a function up by the name that it was linked under. */
const struct snapshot_function *snapshot_executable__symbol(const struct snapshot_executable *exe,
							    const char *name);

/* Where the variable of that name is. Returns false if there is none, or several. */
bool snapshot_executable__variable(const struct snapshot_executable *exe, const char *name,
				   size_t len, u64 *addr);

/* What the unwind tables say about an instruction. */
struct snapshot_frame snapshot_executable__frame(const struct snapshot_executable *exe, u64 addr);

/* Whether the name of @piece says that the compiler has split it off the function @name. */
bool snapshot_function__is_piece_of(const struct snapshot_function *piece, const char *name);

static inline bool snapshot_executable__is_go_code(const struct snapshot_executable *exe, u64 addr)
{
	return addr >= exe->go_start && addr < exe->go_end;
}

/* Whether a function is Go's. C that is linked into a Go program has no package in its names. */
static inline bool snapshot_executable__is_go(const struct snapshot_executable *exe,
					      const struct snapshot_function *function)
{
	return snapshot_executable__is_go_code(exe, function->start) && function->name &&
	       strchr(function->name, '.');
}

#endif /* __PERF_SNAPSHOT_ELF_EXECUTABLE_H */
