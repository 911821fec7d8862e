// SPDX-License-Identifier: GPL-2.0
/*
 * The table has a header, the names, and an index of the functions by their offsets from the start
 * of Go's code. Each entry leads to a record, which begins with that offset and that of its name.
 */
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "snapshot/elf/gopclntab.h"

#define MAGIC_1_18	0xfffffff0
#define MAGIC_1_20	0xfffffff1
#define FUNCTIONS_MAX	(4 << 20)

/* Go 1.20 has added a line number before a record's flags. */
#define FLAGS_AT(magic)	((magic) == MAGIC_1_18 ? 37 : 41)
#define FLAG_ASSEMBLY	4

/* The offsets are from the header. */
struct header {
	u32 magic;
	u8 zeroes[2], insn_size, pointer_size;
	u64 nr_functions, nr_files, text;
	u64 names, units, files, values, index;
};

/* A piece of the file. The index and the records are each read in order, a little at a time. */
struct window {
	const struct snapshot_image *image;
	u64 start, size;
	u8 bytes[4096];
};

const Elf64_Shdr *snapshot_gopclntab__section(const struct snapshot_elf *elf)
{
	const Elf64_Shdr *section;

	snapshot_elf__for_each_section(elf, section) {
		if (strstr(snapshot_elf__name(elf, section), ".gopclntab"))
			return section;
	}
	return NULL;
}

static bool read_pair(struct window *window, u64 offset, u32 pair[2])
{
	if (offset < window->start || offset + 2 * sizeof(u32) > window->start + window->size) {
		if (!snapshot_image__has(window->image, offset, 2 * sizeof(u32)))
			return false;

		window->start = offset;
		window->size = min_t(u64, sizeof(window->bytes), (window->image->size - offset));
		if (!snapshot_image__read(window->image, window->bytes, window->size, offset))
			return false;
	}
	memcpy(pair, window->bytes + (offset - window->start), 2 * sizeof(u32));
	return true;
}

static int for_each(const struct snapshot_elf *elf, u64 table, const struct header *header,
		    int (*fn)(void *arg, const struct snapshot_go_function *function), void *arg)
{
	struct window index = { .image = elf->image }, records = { .image = elf->image };
	const u64 first = table + header->index;
	int ret = 0;

	for (u64 i = 0; !ret && i < header->nr_functions; i++) {
		u32 entry[2], next[2], record[2];

		if (!read_pair(&index, first + i * sizeof(entry), entry) ||
		    !read_pair(&index, first + (i + 1) * sizeof(entry), next) ||
		    !read_pair(&records, first + entry[1], record) || record[0] != entry[0] ||
		    next[0] < entry[0])
			break;
		if (next[0] == entry[0])
			continue;

		ret = fn(arg, &(struct snapshot_go_function){
			header->text + entry[0], header->text + next[0],
			table + header->names + record[1], first + entry[1],
		});
	}
	return ret;
}

struct entry_search {
	const struct snapshot_elf *elf;
	u64 text;
};

/* Go's own linker enters a program at "_rt0_ARCH_linux". */
static int is_entry(void *arg, const struct snapshot_go_function *function)
{
	const struct entry_search *search = arg;
	char name[32];

	return search->text + function->start == search->elf->ehdr.e_entry &&
	       snapshot_image__read_text(search->elf->image, name, sizeof(name),
					 function->name, 0) &&
	       strstarts(name, "_rt0_");
}

/* Where the header lacks it, as in a program that is yet to be relocated. Returns 0 if in doubt. */
static u64 find_text(const struct snapshot_elf *elf, u64 table, const struct header *header)
{
	struct entry_search search = { elf, 0 };
	const Elf64_Shdr *section;

	snapshot_elf__for_each_section(elf, section) {
		if (!strcmp(snapshot_elf__name(elf, section), ".text"))
			search.text = section->sh_addr;
	}
	return for_each(elf, table, header, is_entry, &search) ? search.text : 0;
}

static bool read_header(const struct snapshot_elf *elf, struct header *header, u64 *table)
{
	const Elf64_Shdr *section = snapshot_gopclntab__section(elf);

	if (!section || section->sh_type == SHT_NOBITS)
		return false;

	*table = section->sh_offset;
	return snapshot_image__read(elf->image, header, sizeof(*header), *table) &&
	       (header->magic == MAGIC_1_18 || header->magic == MAGIC_1_20) &&
	       header->pointer_size == sizeof(u64) && header->nr_functions <= FUNCTIONS_MAX &&
	       header->names < section->sh_size && header->index < section->sh_size;
}

int snapshot_gopclntab__for_each(const struct snapshot_elf *elf,
				 int (*fn)(void *arg, const struct snapshot_go_function *function),
				 void *arg)
{
	struct header header;
	u64 table;

	if (!read_header(elf, &header, &table))
		return 0;

	header.text = header.text ?: find_text(elf, table, &header);
	return header.text ? for_each(elf, table, &header, fn, arg) : 0;
}

bool snapshot_gopclntab__is_assembly(const struct snapshot_elf *elf,
				     const struct snapshot_go_function *function)
{
	struct header header;
	u64 table;
	u8 flags;

	return read_header(elf, &header, &table) &&
	       snapshot_image__read(elf->image, &flags, sizeof(flags),
				    function->record + FLAGS_AT(header.magic)) &&
	       (flags & FLAG_ASSEMBLY);
}
