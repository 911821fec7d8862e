/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The headers of an ELF file that is not trusted. libelf allocates whatever a header asks for;
 * this takes under a megabyte, whatever is in the file. Either class is read, in our byte order.
 */
#ifndef __PERF_SNAPSHOT_ELF_HEADERS_H
#define __PERF_SNAPSHOT_ELF_HEADERS_H

#include <elf.h>
#include "snapshot/elf/image.h"

struct build_id;

/* The headers, all in their 64-bit forms. */
struct snapshot_elf {
	const struct snapshot_image *image;	/* the file, which stays the caller's */
	Elf64_Ehdr ehdr;	/* e_phnum and e_shnum count @segments and @sections */
	Elf64_Phdr *segments;	/* the program headers */
	/* Made up from @segments if missing. One that overruns the file becomes SHT_NOBITS. */
	Elf64_Shdr *sections;
	char *names;		/* of the sections, with a NUL at the end */
	size_t names_size;	/* the size of @names, including the NUL */
};

#define snapshot_elf__for_each_section(elf, section) \
	for (section = (elf)->sections; section < (elf)->sections + (elf)->ehdr.e_shnum; section++)

#define snapshot_elf__for_each_segment(elf, segment) \
	for (segment = (elf)->segments; segment < (elf)->segments + (elf)->ehdr.e_phnum; segment++)

/* Returns 0, or -ENOEXEC even if memory ran out. @elf may be closed in any case. */
int snapshot_elf__open(struct snapshot_elf *elf, const struct snapshot_image *image);
void snapshot_elf__close(struct snapshot_elf *elf);

static inline bool snapshot_elf__is_64(const struct snapshot_elf *elf)
{
	return elf->ehdr.e_ident[EI_CLASS] == ELFCLASS64;
}

const char *snapshot_elf__name(const struct snapshot_elf *elf, const Elf64_Shdr *section);

/* The first section called @name that has contents, or NULL. */
const Elf64_Shdr *snapshot_elf__section(const struct snapshot_elf *elf, const char *name);
bool snapshot_elf__has_symtab(const struct snapshot_elf *elf);

/* Where the bytes that are linked at @address lie in the file. Returns false if nowhere. */
bool snapshot_elf__offset(const struct snapshot_elf *elf, u64 address, u64 *offset);

/* Returns whether @image is an ELF file. @id has the size 0 if the file has no build id. */
bool snapshot_image__build_id(const struct snapshot_image *image, struct build_id *id);
bool snapshot_image__has_build_id(const struct snapshot_image *image, const struct build_id *id);

#endif /* __PERF_SNAPSHOT_ELF_HEADERS_H */
