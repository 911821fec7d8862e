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
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <internal/lib.h>

#include "util/build-id.h"
#include "util/strbuf.h"
#include "snapshot/binaries/jit-elf.h"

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

/* Addresses, in order. With none, every symbol is needed. */
struct needed {
	u64 *addresses;
	size_t nr;
};

/* A return address may lie just past its function. */
static bool is_needed(const struct needed *needed, const Elf64_Sym *sym)
{
	size_t low = 0, high = needed->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (needed->addresses[middle] < sym->st_value)
			low = middle + 1;
		else
			high = middle;
	}
	return !needed->addresses ||
	       (low < needed->nr && needed->addresses[low] - sym->st_value <= sym->st_size);
}

/* A line is "START SIZE NAME", in hexadecimal. The last may be half written. */
static int parse_map(char *text, struct strbuf *symbols)
{
	char *start = text, *end;
	int err = 0;

	for (; !err && (end = strchr(text, '\n')); text = end + 1) {
		Elf64_Sym sym = {
			.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), .st_shndx = SEC_TEXT,
		};

		*end = '\0';
		sym.st_value = strtoull(text, &text, 16);
		sym.st_size = strtoull(text, &text, 16);
		if (!sym.st_value || *text != ' ' || !text[strspn(text, " ")])
			continue;

		sym.st_name = text + strspn(text, " ") - start;
		err = strbuf_add(symbols, &sym, sizeof(sym));
	}
	return err;
}

static int by_address_then_age(const void *a, const void *b)
{
	const Elf64_Sym *x = a, *y = b;

	if (x->st_value != y->st_value)
		return x->st_value < y->st_value ? -1 : 1;
	return x->st_name < y->st_name ? -1 : 1;
}

/* Where code was replaced, the later line is the one that holds. Returns how many stay. */
static size_t drop_replaced(Elf64_Sym *syms, size_t nr)
{
	size_t kept = 0;

	qsort(syms, nr, sizeof(*syms), by_address_then_age);
	for (size_t i = 0; i < nr; i++) {
		Elf64_Sym *last = kept ? &syms[kept - 1] : NULL;

		if (!last || last->st_value + (last->st_size ?: 1) <= syms[i].st_value)
			syms[kept++] = syms[i];
		else if (last->st_name < syms[i].st_name)
			*last = syms[i];
	}
	return kept;
}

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
				.sh_type = SHT_SYMTAB, .sh_offset = sizeof(*h), .sh_size = symtab,
				.sh_link = SEC_STRTAB, .sh_info = 1, .sh_addralign = 8,
				.sh_entsize = sizeof(Elf64_Sym),
			},
			[SEC_STRTAB] = {
				.sh_type = SHT_STRTAB, .sh_offset = sizeof(*h) + symtab,
				.sh_size = strtab,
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

/* The names move from @text to @strings. */
static int choose_symbols(struct strbuf *symbols, const char *text, const struct needed *needed,
			  struct strbuf *strings)
{
	Elf64_Sym *syms = (void *)symbols->buf;
	size_t nr = drop_replaced(syms, symbols->len / sizeof(*syms)), kept = 0;
	int err = strbuf_add(strings, section_names, sizeof(section_names));

	for (size_t i = 0; !err && i < nr; i++) {
		const char *name = text + syms[i].st_name;

		if (!is_needed(needed, &syms[i]))
			continue;

		syms[kept] = syms[i];
		syms[kept++].st_name = strings->len;
		err = strbuf_add(strings, name, strlen(name) + 1);
	}
	symbols->len = kept * sizeof(*syms);
	return err;
}

static int write_elf(const struct build_id *id, const struct strbuf *symbols,
		     const struct strbuf *strings, FILE *out)
{
	const Elf64_Sym none = { };
	struct headers headers;

	fill_headers(&headers, id, sizeof(none) + symbols->len, strings->len);
	fwrite(&headers, sizeof(headers), 1, out);
	fwrite(&none, sizeof(none), 1, out);
	fwrite(symbols->buf, 1, symbols->len, out);
	fwrite(strings->buf, 1, strings->len, out);
	return fflush(out) || ferror(out) ? -EIO : 0;
}

/* What is gone from the end of the file reads as zeroes. */
static void *read_whole(int fd, size_t size)
{
	void *data = calloc(1, size + 1);

	if (data && preadn(fd, data, size, 0) >= 0)
		return data;

	free(data);
	return NULL;
}

int snapshot_jit_elf__write(int map_fd, u64 size, int addresses, const struct build_id *id,
			    FILE *out)
{
	struct strbuf symbols = STRBUF_INIT, strings = STRBUF_INIT;
	char *text = read_whole(map_fd, size);
	int err = text ? 0 : -errno;
	struct needed needed = { };
	struct stat st;

	if (!fstat(addresses, &st))
		needed = (struct needed){
			read_whole(addresses, st.st_size), st.st_size / sizeof(u64),
		};
	needed.nr = needed.addresses ? needed.nr : 0;

	err = err ?: parse_map(text, &symbols) ?:
	      choose_symbols(&symbols, text, &needed, &strings) ?:
	      write_elf(id, &symbols, &strings, out);
	strbuf_release(&strings);
	strbuf_release(&symbols);
	free(needed.addresses);
	free(text);
	return err;
}
