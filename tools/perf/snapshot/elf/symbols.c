// SPDX-License-Identifier: GPL-2.0
/*
 * Each address keeps the symbol that starts nearest before it. Among aliases the choice is
 * that of perf report, so that a function has one name in every command.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/compress.h"
#include "snapshot/elf/gopclntab.h"
#include "snapshot/base/fd-path.h"
#include "snapshot/elf/symbols.h"

/* More than the largest programs have. They bound the time that a damaged file takes. */
#define SYMBOLS_MAX	(8 << 20)
#define ALIASES_MAX	(256 << 10)

#define BATCH		1024
#define PLT_ENTRY	16

/* Fedora's .gnu_debugdata is a compressed file of symbols. */
#define PACKED_MAX	(4 << 20)
#define UNPACKED_MAX	(4 << 20)

struct candidate {
	u64 start, size;
	u64 limit;	/* the end of its section */
	const struct snapshot_image *image;
	u64 name;	/* the offset of its name in @image */
	u8 info;
	bool plt;
};

struct search {
	const struct snapshot_elf *elf;
	struct snapshot_lookup *lookup;
	struct candidate *nearest;	/* for each address */
	u64 nr_symbols, nr_aliases;
};

int snapshot_lookup__read_addresses(struct snapshot_lookup *lookup, int fd)
{
	const struct snapshot_image file = snapshot_image__of_file(fd);
	void *addresses;

	if (fd < 0)
		return 0;

	addresses = malloc(file.size + 1);
	lookup->addresses = addresses;
	lookup->nr = file.size / sizeof(*lookup->addresses);
	return addresses && snapshot_image__read(&file, addresses, file.size, 0) ? 0 : -ENOMEM;
}

static size_t read_name(const struct candidate *symbol, char *name)
{
	static const char suffix[] = "@plt";
	size_t len = snapshot_image__read_text(symbol->image, name,
					       SNAPSHOT_SYMBOL_MAX - strlen(suffix),
					       symbol->name, 0);

	if (len && symbol->plt)
		strcpy(name + len, suffix);
	return len;
}

static int report(const struct search *search, const struct candidate *symbol)
{
	const struct snapshot_lookup *lookup = search->lookup;
	char name[SNAPSHOT_SYMBOL_MAX];

	if (!read_name(symbol, name))
		return 0;
	return lookup->found(lookup->arg, symbol->start, symbol->size, symbol->info, name);
}

static int rank(const struct candidate *symbol)
{
	const int binding = ELF64_ST_BIND(symbol->info);

	return !!symbol->size << 3 | (ELF64_ST_TYPE(symbol->info) != STT_NOTYPE) << 2 |
	       (binding != STB_WEAK) << 1 | (binding == STB_GLOBAL);
}

static bool is_better(struct search *search, const struct candidate *new,
		      const struct candidate *old)
{
	char a[SNAPSHOT_SYMBOL_MAX], b[SNAPSHOT_SYMBOL_MAX];

	if (!old->image || new->start != old->start)
		return !old->image || new->start > old->start;
	if (rank(new) != rank(old) || ++search->nr_aliases > ALIASES_MAX)
		return rank(new) > rank(old);

	read_name(new, a);
	read_name(old, b);
	if (strspn(a, "_") != strspn(b, "_"))
		return strspn(a, "_") < strspn(b, "_");
	return strlen(a) > strlen(b);
}

static int consider(struct search *search, const struct candidate *symbol)
{
	size_t i;

	if (!search->lookup->addresses)
		return report(search, symbol);

	/* Only the first address is updated; report_nearest() carries the symbol to the rest. */
	i = snapshot_lookup__first(search->lookup, symbol->start);
	if (i < search->lookup->nr && is_better(search, symbol, &search->nearest[i]))
		search->nearest[i] = *symbol;
	return 0;
}

static size_t symbol_size(const struct snapshot_elf *elf)
{
	return snapshot_elf__is_64(elf) ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static Elf64_Sym symbol_at(const struct snapshot_elf *elf, const void *symbols, size_t index)
{
	const Elf32_Sym *small = (const Elf32_Sym *)symbols + index;

	if (snapshot_elf__is_64(elf))
		return ((const Elf64_Sym *)symbols)[index];
	return (Elf64_Sym){
		small->st_name, small->st_info, small->st_other, small->st_shndx, small->st_value,
		small->st_size,
	};
}

static const Elf64_Shdr *linked(const struct snapshot_elf *file, const Elf64_Shdr *section)
{
	/* The file is not trusted, and the modulo keeps a bad link inside the table. */
	const Elf64_Shdr *other = &file->sections[section->sh_link % file->ehdr.e_shnum];

	return other->sh_type == SHT_NOBITS ? NULL : other;
}

/* A label names hand-written code. Those of Arm only say which kind of code follows. */
static bool names_code(const struct snapshot_elf *file, const Elf64_Sym *sym)
{
	const int type = ELF64_ST_TYPE(sym->st_info), visibility = sym->st_other & 3;

	if (!sym->st_name || sym->st_shndx >= file->ehdr.e_shnum ||
	    !(file->sections[sym->st_shndx].sh_flags & SHF_EXECINSTR))
		return false;
	if (type != STT_NOTYPE)
		return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
	if (file->ehdr.e_machine == EM_AARCH64 || file->ehdr.e_machine == EM_ARM)
		return ELF64_ST_BIND(sym->st_info) != STB_LOCAL;
	return visibility != STV_HIDDEN && visibility != STV_INTERNAL;
}

static int see_symbol(struct search *search, const struct snapshot_elf *file,
		      const Elf64_Shdr *strings, const Elf64_Sym *sym)
{
	struct candidate symbol = {
		.size = sym->st_size, .image = file->image, .info = sym->st_info,
		.name = strings->sh_offset + sym->st_name,
	};
	const Elf64_Shdr *code;

	/* A debug file's segments have offsets of their own. */
	if (!names_code(file, sym) || sym->st_name >= strings->sh_size ||
	    !snapshot_elf__offset(search->elf, sym->st_value, &symbol.start))
		return 0;

	code = &file->sections[sym->st_shndx];
	symbol.limit = symbol.start + (code->sh_addr + code->sh_size - sym->st_value);
	return consider(search, &symbol);
}

static int scan_table(struct search *search, const struct snapshot_elf *file,
		      const Elf64_Shdr *table)
{
	const Elf64_Shdr *strings = linked(file, table);
	const size_t size = symbol_size(file);
	const u64 nr = table->sh_size / size;
	Elf64_Sym batch[BATCH];
	int err = 0;

	search->nr_symbols += nr;
	if (search->nr_symbols > SYMBOLS_MAX)
		return -EFBIG;

	for (u64 done = 0; !err && strings && done < nr; done += BATCH) {
		const size_t step = min_t(u64, nr - done, BATCH);

		if (!snapshot_image__read(file->image, batch, step * size,
					  table->sh_offset + done * size))
			return -ESTALE;

		for (size_t i = 0; !err && i < step; i++) {
			const Elf64_Sym sym = symbol_at(file, batch, i);

			err = see_symbol(search, file, strings, &sym);
		}
	}
	return err;
}

static int scan_file(struct search *search, const struct snapshot_elf *file)
{
	const Elf64_Shdr *section;
	int err = 0;

	/* There may be no debug file. */
	if (!file->sections)
		return 0;

	snapshot_elf__for_each_section(file, section) {
		if (!err && (section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM))
			err = scan_table(search, file, section);
	}
	return err;
}

/* An entry jumps through its slot in the GOT, and the slots are in the entries' order. */
static int see_plt_entry(struct search *search, const Elf64_Shdr *relocations,
			 const Elf64_Rela *rela, u64 start)
{
	const struct snapshot_elf *elf = search->elf;
	const Elf64_Shdr *table = linked(elf, relocations);
	const Elf64_Shdr *strings = table ? linked(elf, table) : NULL;
	struct candidate symbol = {
		start, PLT_ENTRY, start + PLT_ENTRY, elf->image,
		.info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), .plt = true,
	};
	size_t i = snapshot_lookup__first(search->lookup, start);
	Elf64_Sym sym;

	if (search->lookup->addresses &&
	    (i == search->lookup->nr || search->lookup->addresses[i].address >= symbol.limit))
		return 0;
	if (!strings ||
	    !snapshot_image__read(elf->image, &sym, sizeof(sym),
				  table->sh_offset + ELF64_R_SYM(rela->r_info) * sizeof(sym)))
		return 0;

	symbol.name = strings->sh_offset + sym.st_name;
	return sym.st_name ? consider(search, &symbol) : 0;
}

static int scan_plt(struct search *search)
{
	const struct snapshot_elf *elf = search->elf;
	const Elf64_Shdr *relocations = snapshot_elf__section(elf, ".rela.plt");
	const Elf64_Shdr *plt = snapshot_elf__section(elf, ".plt.sec") ?:
				snapshot_elf__section(elf, ".plt");
	Elf64_Rela *relas;
	u64 lowest = UINT64_MAX, nr, first;
	int err = 0;

	if (!relocations || !plt || !snapshot_elf__is_64(elf) ||
	    (elf->ehdr.e_machine != EM_X86_64 && elf->ehdr.e_machine != EM_AARCH64))
		return 0;

	/* What comes before the entries is the way into the dynamic linker. */
	nr = relocations->sh_size / sizeof(*relas);
	if (nr > UINT16_MAX || nr * PLT_ENTRY > plt->sh_size ||
	    plt->sh_size - nr * PLT_ENTRY > (elf->ehdr.e_machine == EM_X86_64 ? 1 : 2) * PLT_ENTRY)
		return 0;

	first = plt->sh_offset + plt->sh_size - nr * PLT_ENTRY;
	relas = calloc(nr + 1, sizeof(*relas));
	if (!relas ||
	    !snapshot_image__read(elf->image, relas, nr * sizeof(*relas), relocations->sh_offset))
		nr = 0;
	for (u64 i = 0; i < nr; i++)
		lowest = min_t(u64, lowest, relas[i].r_offset);
	for (u64 i = 0; !err && i < nr; i++) {
		const u64 slot = (relas[i].r_offset - lowest) / sizeof(u64);

		if (slot < nr)
			err = see_plt_entry(search, relocations, &relas[i],
					    first + slot * PLT_ENTRY);
	}
	free(relas);
	return err;
}

/* A goroutine "returns" to the second byte of a function, which a reader may take two from. */
static int see_go_function(void *arg, const struct snapshot_go_function *function)
{
	struct search *search = arg;
	struct candidate symbol = {
		.size = function->end - function->start - 1, .image = search->elf->image,
		.name = function->name, .info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
	};

	if ((s64)symbol.size <= 0 ||
	    !snapshot_elf__offset(search->elf, function->start, &symbol.start))
		return 0;
	return consider(search, &symbol);
}

static int scan_go(struct search *search, const struct snapshot_elf *debug)
{
	if (snapshot_elf__has_symtab(search->elf) ||
	    (debug->sections && snapshot_elf__has_symtab(debug)))
		return 0;
	return snapshot_gopclntab__for_each(search->elf, see_go_function, search);
}

/* The output cannot grow, so what would inflate to more fails. */
static struct snapshot_image unpack_debug_data(const struct snapshot_elf *elf)
{
	const Elf64_Shdr *section = snapshot_elf__section(elf, ".gnu_debugdata");
	struct snapshot_image packed, unpacked = { .fd = -1 };

	if (!section || section->sh_size > PACKED_MAX)
		return unpacked;

	packed = snapshot_image__of_file(memfd_create("perf-debugdata", MFD_CLOEXEC));
	unpacked.fd = memfd_create("perf-debugdata", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	unpacked.size = UNPACKED_MAX;
	if (snapshot_image__copy(&packed, 0, elf->image, section->sh_offset, section->sh_size) ||
	    ftruncate(unpacked.fd, UNPACKED_MAX) || fcntl(unpacked.fd, F_ADD_SEALS, F_SEAL_GROW) ||
	    lzma_decompress_to_file(snapshot_fd_path(packed.fd).s, unpacked.fd))
		snapshot_image__close(&unpacked);
	snapshot_image__close(&packed);
	return unpacked;
}

static bool covers(const struct candidate *symbol, u64 address)
{
	return symbol->size ? address - symbol->start < symbol->size : address < symbol->limit;
}

/* An address with no symbol of its own has that of the address before it. */
static int report_nearest(struct search *search)
{
	struct snapshot_lookup *lookup = search->lookup;
	size_t i = 0;
	int err = 0;

	while (!err && i < lookup->nr) {
		struct candidate symbol = search->nearest[i];
		u64 reach = 0;

		do {
			if (symbol.image && covers(&symbol, lookup->addresses[i].address)) {
				reach = lookup->addresses[i].address - symbol.start + 1;
				lookup->nr_named++;
			}
		} while (++i < lookup->nr && !search->nearest[i].image);

		symbol.size = symbol.size ?: reach;
		if (reach)
			err = report(search, &symbol);
	}
	return err;
}

int snapshot_elf__lookup(const struct snapshot_elf *elf, const struct snapshot_image *debug,
			 struct snapshot_lookup *lookup)
{
	struct search search = {
		elf, lookup, calloc(lookup->nr + 1, sizeof(*search.nearest)), 0, 0,
	};
	struct snapshot_image unpacked = { .fd = -1 };
	struct snapshot_elf other = { };
	int err;

	if (!search.nearest)
		return -ENOMEM;

	if (!snapshot_elf__has_symtab(elf) && snapshot_elf__open(&other, debug)) {
		unpacked = unpack_debug_data(elf);
		snapshot_elf__open(&other, &unpacked);
	}
	err = scan_file(&search, &other) ?: scan_file(&search, elf) ?: scan_plt(&search) ?:
	      scan_go(&search, &other) ?: report_nearest(&search);
	snapshot_elf__close(&other);
	snapshot_image__close(&unpacked);
	free(search.nearest);
	return err;
}
