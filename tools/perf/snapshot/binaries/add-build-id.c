// SPDX-License-Identifier: GPL-2.0
/* Nothing moves. The note is appended, and after it the sections' names and headers once more. */
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>

#include "util/build-id.h"
#include "util/strbuf.h"
#include "snapshot/binaries/add-build-id.h"

#define NOTE_NAME	".note.gnu.build-id"
#define NAMES_MAX	(16 << 20)

static int add_from_file(struct strbuf *tail, int fd, u64 offset, size_t size)
{
	if (strbuf_grow(tail, size))
		return -ENOMEM;
	if (preadn(fd, tail->buf + tail->len, size, offset) != (ssize_t)size)
		return -ENOEXEC;
	return strbuf_setlen(tail, tail->len + size);
}

int snapshot_elf__add_build_id(int fd, const struct build_id *id)
{
	const Elf64_Nhdr header = { sizeof(ELF_NOTE_GNU), id->size, NT_GNU_BUILD_ID };
	const u64 end = round_up(lseek(fd, 0, SEEK_END), sizeof(u64)), zero = 0;
	Elf64_Shdr names, note = { .sh_type = SHT_NOTE, .sh_offset = end, .sh_addralign = 4 };
	struct strbuf tail = STRBUF_INIT;
	Elf64_Ehdr ehdr;
	size_t table;
	int err;

	if (preadn(fd, &ehdr, sizeof(ehdr), 0) != sizeof(ehdr) ||
	    memcmp(ehdr.e_ident, ELFMAG, SELFMAG) || ehdr.e_ident[EI_CLASS] != ELFCLASS64 ||
	    ehdr.e_shentsize != sizeof(names) || ehdr.e_shstrndx >= ehdr.e_shnum ||
	    preadn(fd, &names, sizeof(names),
		   ehdr.e_shoff + ehdr.e_shstrndx * sizeof(names)) != sizeof(names) ||
	    names.sh_size > NAMES_MAX)
		return -ENOEXEC;

	note.sh_name = names.sh_size;
	note.sh_size = sizeof(header) + header.n_namesz + header.n_descsz;
	err = strbuf_add(&tail, &header, sizeof(header)) ?:
	      strbuf_add(&tail, ELF_NOTE_GNU, header.n_namesz) ?:
	      strbuf_add(&tail, id->data, id->size) ?:
	      add_from_file(&tail, fd, names.sh_offset, names.sh_size) ?:
	      strbuf_add(&tail, NOTE_NAME, sizeof(NOTE_NAME)) ?:
	      strbuf_add(&tail, &zero, -tail.len % sizeof(zero));
	table = tail.len;
	err = err ?: add_from_file(&tail, fd, ehdr.e_shoff, ehdr.e_shnum * sizeof(names)) ?:
	      strbuf_add(&tail, &note, sizeof(note));
	if (!err) {
		names.sh_offset = end + note.sh_size;
		names.sh_size += sizeof(NOTE_NAME);
		memcpy(tail.buf + table + ehdr.e_shstrndx * sizeof(names), &names, sizeof(names));
		ehdr.e_shoff = end + table;
		ehdr.e_shnum++;
		if (pwrite(fd, tail.buf, tail.len, end) != (ssize_t)tail.len ||
		    pwrite(fd, &ehdr, sizeof(ehdr), 0) != sizeof(ehdr))
			err = -ENOSPC;
	}
	strbuf_release(&tail);
	return err;
}
