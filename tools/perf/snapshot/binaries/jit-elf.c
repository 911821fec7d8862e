// SPDX-License-Identifier: GPL-2.0
/*
 * A JIT's symbol map as an ELF file.
 *
 * Readers look for a map only at /tmp/perf-PID.map, where it may be gone, or be
 * another process's. An ELF file with a build id is found in the build-id cache
 * by any perf, and travels with "perf archive". This one has symbols and no code.
 * Its addresses equal its offsets, and both are the JIT's own addresses.
 */
#include <elf.h>
#include <endian.h>
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/build-id.h"
#include "util/strbuf.h"
#include "snapshot/binaries/jit-elf.h"

#define STRINGS_MAX	(64 << 20)

enum { SEC_NULL, SEC_TEXT, SEC_NOTE, SEC_SYMTAB, SEC_STRTAB, NR_SECTIONS };

/* The sections' names start the one string table. */
static const char section_names[] = "\0.text\0.note.gnu.build-id\0.symtab\0.strtab";

struct headers {
	Elf64_Ehdr file;
	Elf64_Phdr segment;
	Elf64_Shdr sections[NR_SECTIONS];
	struct {
		Elf64_Nhdr header;
		char name[4];
		u8 id[BUILD_ID_SIZE];
	} note;
};

static void fill_headers(struct headers *h, const struct build_id *id, size_t symtab, size_t strtab)
{
	const char *name = section_names;

	*h = (struct headers){
		.file = {
			.e_ident = {
				ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
				htobe16(1) == 1 ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT,
			},
			.e_type = ET_DYN,
			.e_version = EV_CURRENT,
			.e_phoff = offsetof(struct headers, segment),
			.e_shoff = offsetof(struct headers, sections),
			.e_ehsize = sizeof(h->file),
			.e_phentsize = sizeof(h->segment),
			.e_phnum = 1,
			.e_shentsize = sizeof(*h->sections),
			.e_shnum = NR_SECTIONS,
			.e_shstrndx = SEC_STRTAB,
		},
		.segment = { .p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_memsz = INT64_MAX },
		.sections = {
			[SEC_TEXT] = {
				.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
			},
			[SEC_NOTE] = {
				.sh_type = SHT_NOTE, .sh_offset = offsetof(struct headers, note),
				.sh_size = sizeof(h->note), .sh_addralign = 4,
			},
			[SEC_SYMTAB] = {
				.sh_type = SHT_SYMTAB, .sh_offset = sizeof(*h) + strtab,
				.sh_size = symtab,
				.sh_link = SEC_STRTAB, .sh_info = 1, .sh_addralign = 8,
				.sh_entsize = sizeof(Elf64_Sym),
			},
			[SEC_STRTAB] = {
				.sh_type = SHT_STRTAB, .sh_offset = sizeof(*h), .sh_size = strtab,
			},
		},
		.note = {
			.header = { sizeof(h->note.name), sizeof(h->note.id), NT_GNU_BUILD_ID },
			.name = "GNU",
		},
	};
	memcpy(h->note.id, id->data, sizeof(h->note.id));
	for (int i = 0; i < NR_SECTIONS; i++, name += strlen(name) + 1)
		h->sections[i].sh_name = name - section_names;
}

/* The names go to the file as they come, since they can be far larger than the symbols. */
struct writing {
	struct snapshot_image *out;
	struct strbuf symbols;
	size_t strings;
};

static int add_string(struct writing *writing, const char *text, size_t size)
{
	const u64 offset = sizeof(struct headers) + writing->strings;

	writing->strings += size;
	if (writing->strings > STRINGS_MAX)
		return -EFBIG;
	return snapshot_image__write(writing->out, text, size, offset);
}

static int add_symbol(void *arg, u64 start, u64 size, u8 info, const char *name)
{
	struct writing *writing = arg;
	const Elf64_Sym sym = { writing->strings, info, 0, SEC_TEXT, start, size };

	return strbuf_add(&writing->symbols, &sym, sizeof(sym)) ?:
	       add_string(writing, name, strlen(name) + 1);
}

int snapshot_jit_elf__write(const struct snapshot_image *map,
			    const struct snapshot_jit_growth *growth, struct snapshot_lookup lookup,
			    const struct build_id *id, struct snapshot_image *out)
{
	struct writing writing = { out, STRBUF_INIT, 0 };
	const Elf64_Sym none = { };
	struct headers headers;
	int err;

	lookup.found = add_symbol;
	lookup.arg = &writing;
	err = strbuf_add(&writing.symbols, &none, sizeof(none)) ?:
	      add_string(&writing, section_names, sizeof(section_names)) ?:
	      snapshot_jit_map__lookup(map, growth, &lookup);

	writing.strings = round_up(writing.strings, sizeof(u64));
	fill_headers(&headers, id, writing.symbols.len, writing.strings);
	err = err ?: snapshot_image__write(out, &headers, sizeof(headers), 0) ?:
	      snapshot_image__write(out, writing.symbols.buf, writing.symbols.len,
				    sizeof(headers) + writing.strings);
	strbuf_release(&writing.symbols);
	return err;
}
