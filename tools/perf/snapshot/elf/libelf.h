/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Opening a file with libelf, for libdw to read. libelf believes what the headers say, so the
 * file must be our own extract, or one that the administrator has named.
 */
#ifndef __PERF_SNAPSHOT_ELF_LIBELF_H
#define __PERF_SNAPSHOT_ELF_LIBELF_H

#include <gelf.h>

/* Returns NULL unless @fd is an ELF file. The caller ends the result with elf_end(). */
Elf *snapshot_libelf__open(int fd, GElf_Ehdr *ehdr);

/* The first section whose name matches the shell pattern, or NULL. It may have no contents. */
Elf_Scn *snapshot_libelf__section(Elf *elf, const char *pattern, GElf_Shdr *shdr);

#endif /* __PERF_SNAPSHOT_ELF_LIBELF_H */
