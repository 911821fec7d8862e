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

/**
 * struct snapshot_function - A range of code
 * @start: its address
 * @end: the address after it
 * @name: as linked; NULL if only the unwind tables know of it
 * @has_handlers: of exceptions; no branch leads to those
 */
struct snapshot_function {
	u64 start, end;
	const char *name;
	bool has_handlers;
};

/**
 * struct snapshot_executable - An open file
 * @fd: the file, or -1
 * @elf: the same, mapped
 * @ehdr: its header
 * @phdrs: its segments
 * @nr_phdrs: how many
 * @dwfl: owns the names
 * @module: the file in @dwfl
 * @cfi: its unwind tables, or NULL
 * @symbols: by address. One may have no size, and several may have one address.
 * @fdes: the ranges in the unwind tables, by address
 * @nr_symbols: how many
 * @nr_fdes: likewise
 * @go_start: of what Go's linker laid out
 * @go_end: likewise
 * @go_registers: Go functions have their goroutine in a register
 */
struct snapshot_executable {
	int fd;
	Elf *elf;
	GElf_Ehdr ehdr;
	GElf_Phdr *phdrs;
	size_t nr_phdrs;
	Dwfl *dwfl;
	Dwfl_Module *module;
	Dwarf_CFI *cfi;

	struct snapshot_function *symbols, *fdes;
	size_t nr_symbols, nr_fdes;

	u64 go_start, go_end;
	bool go_registers;
};

/**
 * struct snapshot_frame - Where the stack pointer is, before some instruction
 * @known: the unwind tables say
 * @reg: the caller's stack pointer is this register
 * @offset: plus this
 */
struct snapshot_frame {
	bool known;
	u64 reg, offset;
};

/**
 * snapshot_executable__open() - open and read a file
 * @exe: the file
 * @path: the file
 * @why: gets what is wrong with it, on an error
 *
 * snapshot_executable__close() is due even if this fails.
 *
 * Return: 0, or a negative errno.
 */
int snapshot_executable__open(struct snapshot_executable *exe, const char *path, const char **why);

/**
 * snapshot_executable__close() - free it, and the names
 * @exe: the file
 */
void snapshot_executable__close(struct snapshot_executable *exe);

/**
 * snapshot_executable__bytes() - find what is loaded at an address
 * @exe: the file
 * @addr: the address
 * @flags: the PF_ bits that its segment must have
 * @size: gets how many bytes there are
 *
 * Return: The bytes, or NULL.
 */
const u8 *snapshot_executable__bytes(const struct snapshot_executable *exe, u64 addr, u32 flags,
				     u64 *size);

/**
 * snapshot_executable__offset() - find code in the file
 * @exe: the file
 * @addr: must be in an executable segment
 *
 * Return: Its offset.
 */
u64 snapshot_executable__offset(const struct snapshot_executable *exe, u64 addr);

/**
 * snapshot_executable__function_at() - find the function that an address is in
 * @exe: the file
 * @addr: the address
 * @function: gets it
 *
 * Return: Whether there is one.
 */
bool snapshot_executable__function_at(const struct snapshot_executable *exe, u64 addr,
				      struct snapshot_function *function);

/**
 * snapshot_executable__segment() - find the segment that loads an address from the file
 * @exe: the file
 * @addr: the address
 * @flags: the PF_ bits that it must have
 *
 * Return: It, or NULL.
 */
const GElf_Phdr *snapshot_executable__segment(const struct snapshot_executable *exe, u64 addr,
					      u32 flags);

/**
 * snapshot_executable__section() - find a section
 * @exe: the file
 * @name: the section's
 * @shdr: gets its header
 *
 * Return: Its data, or NULL.
 */
Elf_Data *snapshot_executable__section(const struct snapshot_executable *exe, const char *name,
				       GElf_Shdr *shdr);

/**
 * snapshot_executable__dwarf() - load the debugging information, maybe from another file
 * @exe: the file
 * @bias: gets what to add to its addresses
 *
 * Return: It, or NULL.
 */
Dwarf *snapshot_executable__dwarf(struct snapshot_executable *exe, Dwarf_Addr *bias);

/**
 * snapshot_executable__symbol() - look a function up by the name that it was linked
 *	under
 * @exe: the file
 * @name: that
 *
 * Return: It, or NULL.
 */
const struct snapshot_function *snapshot_executable__symbol(const struct snapshot_executable *exe,
							    const char *name);

/**
 * snapshot_executable__frame() - ask the unwind tables about an instruction
 * @exe: the file
 * @addr: the address
 *
 * Return: What they say.
 */
struct snapshot_frame snapshot_executable__frame(const struct snapshot_executable *exe, u64 addr);

/**
 * snapshot_function__is_piece_of() - ask whether the compiler split some code off a
 *	function
 * @piece: the code
 * @name: the function's, as linked, or NULL
 *
 * Return: True if its name says so.
 */
bool snapshot_function__is_piece_of(const struct snapshot_function *piece, const char *name);

/**
 * snapshot_executable__is_go() - ask whether a function is Go's
 * @exe: the file
 * @function: one of the file's
 *
 * C that is linked into a Go program has no package in its names.
 *
 * Return: True if so.
 */
static inline bool snapshot_executable__is_go(const struct snapshot_executable *exe,
					      const struct snapshot_function *function)
{
	return function->start >= exe->go_start && function->start < exe->go_end &&
	       function->name && strchr(function->name, '.');
}

#endif /* __PERF_SNAPSHOT_ELF_EXECUTABLE_H */
