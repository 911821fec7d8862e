// SPDX-License-Identifier: GPL-2.0
/* The copy is an ELF file still, so libdw finds the tables in it as it would in the whole. */
#include <linux/kernel.h>
#include "snapshot/binaries/unwind-tables.h"

#ifdef HAVE_LIBDW_SUPPORT

#include <gelf.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

struct copy {
	int from, to;
	u64 room;
};

static bool copy_range(struct copy *copy, u64 offset, u64 size)
{
	off_t at = offset;

	if (size > copy->room)
		return false;

	copy->room -= size;
	return lseek(copy->to, at, SEEK_SET) >= 0 &&
	       sendfile(copy->to, copy->from, &at, size) == (ssize_t)size;
}

/* Without sections, nothing says where the tables end but their segment. */
static bool copy_segment(struct copy *copy, Elf *elf)
{
	GElf_Phdr phdr;
	u64 index = 0;

	for (int i = 0; gelf_getphdr(elf, i, &phdr); i++)
		index = phdr.p_type == PT_GNU_EH_FRAME ? phdr.p_offset : index;

	for (int i = 0; index && gelf_getphdr(elf, i, &phdr); i++) {
		if (phdr.p_type == PT_LOAD && index - phdr.p_offset < phdr.p_filesz)
			return copy_range(copy, phdr.p_offset, phdr.p_filesz);
	}
	return true;
}

static bool copy_sections(struct copy *copy, Elf *elf, const GElf_Ehdr *ehdr)
{
	Elf_Scn *section = NULL;
	GElf_Shdr shdr;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &shdr)) {
		const char *name = elf_strptr(elf, ehdr->e_shstrndx, shdr.sh_name) ?: "";

		if ((elf_ndxscn(section) == ehdr->e_shstrndx || !strcmp(name, ".eh_frame") ||
		     !strcmp(name, ".eh_frame_hdr")) &&
		    !copy_range(copy, shdr.sh_offset, shdr.sh_size))
			return false;
	}
	return copy_range(copy, ehdr->e_shoff, (u64)ehdr->e_shnum * ehdr->e_shentsize);
}

int snapshot_unwind_tables__copy(int fd, u64 room)
{
	struct copy copy = { fd, memfd_create("perf-unwind-tables", MFD_CLOEXEC), room };
	GElf_Ehdr ehdr;
	struct stat st;
	bool copied;
	Elf *elf;

	if (copy.to < 0)
		return -1;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	copied = gelf_getehdr(elf, &ehdr) && !fstat(fd, &st) && !ftruncate(copy.to, st.st_size) &&
		 copy_range(&copy, 0, ehdr.e_ehsize) &&
		 copy_range(&copy, ehdr.e_phoff, (u64)ehdr.e_phnum * ehdr.e_phentsize) &&
		 (elf_nextscn(elf, NULL) ? copy_sections(&copy, elf, &ehdr) :
					   copy_segment(&copy, elf));
	elf_end(elf);
	if (copied)
		return copy.to;

	close(copy.to);
	return -1;
}

#else /* HAVE_LIBDW_SUPPORT */

int snapshot_unwind_tables__copy(int fd __maybe_unused, u64 room __maybe_unused)
{
	return -1;
}

#endif /* HAVE_LIBDW_SUPPORT */
