// SPDX-License-Identifier: GPL-2.0
/* The only place that opens a file with libelf. */
#include <fnmatch.h>
#include <stddef.h>

#include "snapshot/elf/libelf.h"

Elf *snapshot_libelf__open(int fd, GElf_Ehdr *ehdr)
{
	Elf *elf;

	/* A mapping that cannot be written would get the breakpoints of everyone's uprobes. */
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (gelf_getehdr(elf, ehdr) && !elf_cntl(elf, ELF_C_FDREAD))
		return elf;

	elf_end(elf);
	return NULL;
}

Elf_Scn *snapshot_libelf__section(Elf *elf, const char *pattern, GElf_Shdr *shdr)
{
	Elf_Scn *section = NULL;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, shdr)) {
		if (!fnmatch(pattern, elf_strptr(elf, names, shdr->sh_name) ?: "", 0))
			return section;
	}
	return NULL;
}
