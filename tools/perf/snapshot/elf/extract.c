// SPDX-License-Identifier: GPL-2.0
/*
 * What is loaded stays at its offset, with holes between, since readers find code by that. The
 * other sections follow. Those that are left out become SHT_NOBITS, as in a debug file, so that
 * nobody decodes a hole.
 */
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/build-id.h"
#include "util/strbuf.h"
#include "snapshot/elf/extract.h"
#include "snapshot/elf/gopclntab.h"

#define NOTE_NAME	".note.gnu.build-id"
#define NAMES_NAME	".shstrtab"
#define DEBUG_FRAME	".debug_frame"
#define NOTE_MAX	(64 * 1024)

/* Holes cost nothing here, but tar and cp may fill them. */
#define LOADED_MAX	(16ULL << 30)

/* musl is smaller than this, and a linker puts the C library last. */
#define UNWIND_CODE_MAX	(1024 * 1024)

#define ANY_PART	SNAPSHOT_ELF_ALL

static const struct {
	const char *pattern;
	unsigned int part;
} named_parts[] = {
	{ ".eh_frame*",		SNAPSHOT_ELF_FRAMES },
	{ ".ARM.ex*",		SNAPSHOT_ELF_FRAMES },
	{ SNAPSHOT_UNWIND_CODE,	SNAPSHOT_ELF_FRAMES },
	{ ".*debug_frame",	SNAPSHOT_ELF_DEBUG_FRAME },
	{ ".*debug_*",		SNAPSHOT_ELF_DWARF },
	{ ".gnu_debug*",	SNAPSHOT_ELF_SYMBOLS },
	{ ".gnu.version*",	SNAPSHOT_ELF_SYMBOLS },
	{ ".rel*.plt",		SNAPSHOT_ELF_SYMBOLS },
	{ ".plt*",		SNAPSHOT_ELF_SYMBOLS },
	{ ".opd",		SNAPSHOT_ELF_SYMBOLS },
	{ ".rel*.dyn",		SNAPSHOT_ELF_CODE },
	{ ".dynamic",		SNAPSHOT_ELF_CODE },
	{ "*.gopclntab",	SNAPSHOT_ELF_CODE },
};

static unsigned int part_by_name(const char *name)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(named_parts); i++) {
		if (!fnmatch(named_parts[i].pattern, name, 0))
			return named_parts[i].part;
	}
	return 0;
}

/* Which parts have @section; 0 if none does. */
static unsigned int parts_of(const struct snapshot_elf *elf, const Elf64_Shdr *section)
{
	const char *name = snapshot_elf__name(elf, section);
	unsigned int part = part_by_name(name);

	if (section->sh_type == SHT_NOBITS || section->sh_type == SHT_NULL ||
	    section == &elf->sections[elf->ehdr.e_shstrndx])
		return 0;

	/* libdw goes by names, and must find no other section than the one that was checked. */
	if (!strcmp(name, DEBUG_FRAME) && section != snapshot_elf__section(elf, DEBUG_FRAME))
		return 0;
	if (!strcmp(name, DEBUG_FRAME))
		return snapshot_gopclntab__section(elf) ? part : part | SNAPSHOT_ELF_FRAMES;
	if (strstr(name, "debug_"))
		return part & (SNAPSHOT_ELF_DWARF | SNAPSHOT_ELF_DEBUG_FRAME);
	if (part == SNAPSHOT_ELF_CODE && section == snapshot_gopclntab__section(elf) &&
	    !snapshot_elf__has_symtab(elf))
		part |= SNAPSHOT_ELF_SYMBOLS;

	/* A reader would inflate it unasked, to whatever size it claims. */
	if (section->sh_flags & SHF_COMPRESSED)
		return part & (SNAPSHOT_ELF_DWARF | SNAPSHOT_ELF_DEBUG_FRAME);

	if (section->sh_type == SHT_NOTE)
		return section->sh_size <= NOTE_MAX ? ANY_PART : 0;
	if (section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM ||
	    section->sh_type == SHT_STRTAB)
		return SNAPSHOT_ELF_SYMBOLS;
	if (!part && (section->sh_flags & SHF_EXECINSTR))
		return SNAPSHOT_ELF_CODE;
	return part;
}

/* musl itself, or a static program that has it: one that starts by itself, and is not glibc's. */
static bool may_be_musl(const struct snapshot_elf *elf)
{
	const Elf64_Phdr *segment;
	const Elf64_Shdr *section;

	snapshot_elf__for_each_segment(elf, segment) {
		if (segment->p_type == PT_INTERP)
			return false;
	}
	snapshot_elf__for_each_section(elf, section) {
		const char *name = snapshot_elf__name(elf, section);

		if (!strcmp(name, ".gnu.version") || !strcmp(name, ".note.ABI-tag") ||
		    !strcmp(name, SNAPSHOT_UNWIND_CODE))
			return false;
	}
	return elf->ehdr.e_entry && !snapshot_gopclntab__section(elf);
}

/* The code from which the unwinder is to infer its rules. Its size is 0 if there is none. */
static Elf64_Shdr unwind_code(const struct snapshot_elf *elf, unsigned int parts)
{
	const Elf64_Shdr *text = snapshot_elf__section(elf, ".text");
	Elf64_Shdr code = { .sh_type = SHT_PROGBITS, .sh_addralign = 1 };

	if (text && (parts & SNAPSHOT_ELF_FRAMES) && may_be_musl(elf)) {
		code.sh_size = min_t(u64, text->sh_size, UNWIND_CODE_MAX);
		code.sh_offset = text->sh_offset + text->sh_size - code.sh_size;
	}
	return code;
}

u64 snapshot_elf__bytes(const struct snapshot_elf *elf, unsigned int parts)
{
	const Elf64_Shdr *section;
	u64 bytes = unwind_code(elf, parts).sh_size;

	snapshot_elf__for_each_section(elf, section) {
		if (section->sh_type != SHT_NOTE && (parts_of(elf, section) & parts))
			bytes += min_t(u64, section->sh_size, LOADED_MAX);
	}
	return bytes;
}

unsigned int snapshot_elf__parts_for(const struct snapshot_elf *elf, u64 room)
{
	static const unsigned int choices[] = {
		SNAPSHOT_ELF_ALL, SNAPSHOT_ELF_ALL & ~SNAPSHOT_ELF_DWARF, SNAPSHOT_ELF_NAMES,
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(choices); i++) {
		if (snapshot_elf__bytes(elf, choices[i]) <= room)
			return choices[i];
	}
	return 0;
}

struct extraction {
	const struct snapshot_elf *elf;
	struct snapshot_image *to;
	u64 end;
	struct strbuf table;
	unsigned int nr_sections;
};

static int add_header(struct extraction *out, const Elf64_Shdr *section)
{
	const Elf32_Shdr small = {
		section->sh_name, section->sh_type, section->sh_flags, section->sh_addr,
		section->sh_offset, section->sh_size, section->sh_link, section->sh_info,
		section->sh_addralign, section->sh_entsize,
	};

	out->nr_sections++;
	if (snapshot_elf__is_64(out->elf))
		return strbuf_add(&out->table, section, sizeof(*section));
	return strbuf_add(&out->table, &small, sizeof(small));
}

static u64 append(struct extraction *out, u64 size)
{
	const u64 offset = round_up(out->end, sizeof(u64));

	out->end = offset + size;
	return offset;
}

static int copy_section(struct extraction *out, const Elf64_Shdr *section, bool wanted,
			u64 loaded_end)
{
	Elf64_Shdr copy = *section;

	/* Some readers go by the name alone to tell whether a file has DWARF. */
	if (!wanted && strstr(snapshot_elf__name(out->elf, section), "debug_"))
		copy.sh_name = 0;
	if (!wanted) {
		copy.sh_type = section == out->elf->sections ? SHT_NULL : SHT_NOBITS;
		copy.sh_flags &= ~(u64)SHF_COMPRESSED;
		return add_header(out, &copy);
	}

	if (!(section->sh_flags & SHF_ALLOC) || section->sh_offset + section->sh_size > loaded_end)
		copy.sh_offset = append(out, section->sh_size);
	return add_header(out, &copy) ?:
	       snapshot_image__copy(out->to, copy.sh_offset, out->elf->image, section->sh_offset,
				    section->sh_size);
}

static int add_note(struct extraction *out, const struct build_id *id)
{
	struct {
		Elf64_Nhdr header;
		char name[sizeof(ELF_NOTE_GNU)];
		u8 id[BUILD_ID_SIZE];
	} note = { { sizeof(note.name), id->size, NT_GNU_BUILD_ID }, ELF_NOTE_GNU, { } };
	const Elf64_Shdr section = {
		.sh_name = out->elf->names_size, .sh_type = SHT_NOTE, .sh_addralign = 4,
		.sh_offset = append(out, sizeof(note)), .sh_size = sizeof(note),
	};

	memcpy(note.id, id->data, id->size);
	return add_header(out, &section) ?:
	       snapshot_image__write(out->to, &note, sizeof(note), section.sh_offset);
}

/* The names of the sections that a copy may gain. */
static const char more[] = NOTE_NAME "\0" NAMES_NAME "\0" DEBUG_FRAME "\0" SNAPSHOT_UNWIND_CODE;

/* Add a section of @from, under one of those names. */
static int add_section(struct extraction *out, const char *name, const struct snapshot_image *from,
		       Elf64_Shdr section, u64 offset)
{
	const int err = snapshot_image__copy(out->to, offset, from, section.sh_offset,
					     section.sh_size);

	section.sh_name = out->elf->names_size +
			  ((char *)memmem(more, sizeof(more), name, strlen(name)) - more);
	section.sh_offset = offset;
	return err ?: add_header(out, &section);
}

static int add_names(struct extraction *out)
{
	const size_t size = out->elf->names_size;
	const Elf64_Shdr section = {
		.sh_name = size + sizeof(NOTE_NAME), .sh_type = SHT_STRTAB, .sh_addralign = 1,
		.sh_offset = append(out, size + sizeof(more)), .sh_size = size + sizeof(more),
	};

	return add_header(out, &section) ?:
	       snapshot_image__write(out->to, out->elf->names, size, section.sh_offset) ?:
	       snapshot_image__write(out->to, more, sizeof(more), section.sh_offset + size);
}

/* The file's header comes last, since it says where the sections' table has gone. */
static int add_tables(struct extraction *out)
{
	const struct snapshot_elf *elf = out->elf;
	const bool is_64 = snapshot_elf__is_64(elf);
	const size_t segments = elf->ehdr.e_phnum *
				(is_64 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
	Elf64_Ehdr ehdr = elf->ehdr;
	Elf32_Ehdr small;
	int err;

	ehdr.e_shoff = append(out, out->table.len);
	ehdr.e_shentsize = out->table.len / out->nr_sections;
	ehdr.e_shnum = out->nr_sections;
	ehdr.e_shstrndx = out->nr_sections - 1;
	err = snapshot_image__write(out->to, out->table.buf, out->table.len, ehdr.e_shoff) ?:
	      snapshot_image__copy(out->to, ehdr.e_phoff, elf->image, ehdr.e_phoff, segments);
	if (err || is_64)
		return err ?: snapshot_image__write(out->to, &ehdr, sizeof(ehdr), 0);

	if (!snapshot_image__read(elf->image, &small, sizeof(small), 0))
		return -ESTALE;

	small.e_shoff = ehdr.e_shoff;
	small.e_shentsize = ehdr.e_shentsize;
	small.e_shnum = ehdr.e_shnum;
	small.e_shstrndx = ehdr.e_shstrndx;
	return snapshot_image__write(out->to, &small, sizeof(small), 0);
}

static u64 end_of_loaded(const struct snapshot_elf *elf)
{
	u64 end = max(elf->ehdr.e_phoff + elf->ehdr.e_phnum * sizeof(Elf64_Phdr),
		      (u64)sizeof(Elf64_Ehdr));
	const Elf64_Phdr *segment;

	snapshot_elf__for_each_segment(elf, segment) {
		if (snapshot_image__has(elf->image, segment->p_offset, segment->p_filesz))
			end = max_t(u64, end, segment->p_offset + segment->p_filesz);
	}
	return end;
}

/* libdw uses an index only if it comes before its tables, and gold and BOLT put it after them. */
static const Elf64_Shdr *in_place_of(const struct snapshot_elf *elf, const Elf64_Shdr *section)
{
	const Elf64_Shdr *tables, *index;

	if (part_by_name(snapshot_elf__name(elf, section)) != SNAPSHOT_ELF_FRAMES)
		return section;

	tables = snapshot_elf__section(elf, ".eh_frame");
	index = snapshot_elf__section(elf, ".eh_frame_hdr");
	if (!tables || !index || index < tables)
		return section;
	return section == tables ? index : section == index ? tables : section;
}

/* @debug is NULL, or has a .debug_frame that is to be added. */
static int extract(const struct snapshot_elf *elf, unsigned int parts, const struct build_id *id,
		   const struct snapshot_elf *debug, struct snapshot_image *to)
{
	const Elf64_Shdr code = unwind_code(elf, parts);
	const u64 loaded_end = end_of_loaded(elf);
	struct extraction out = { elf, to, loaded_end, STRBUF_INIT, 0 };
	int err = loaded_end > LOADED_MAX ? -EFBIG : 0;
	const Elf64_Shdr *own, *section;
	u64 notes = 0;

	snapshot_elf__for_each_section(elf, own) {
		bool wanted;

		section = in_place_of(elf, own);
		wanted = parts_of(elf, section) & parts;

		/* snapshot_elf__bytes() does not count notes, so they need a bound of their own. */
		if (wanted && section->sh_type == SHT_NOTE) {
			notes += section->sh_size;
			wanted = notes <= 2 * NOTE_MAX;
		}
		err = err ?: copy_section(&out, section, wanted, loaded_end);
	}
	if (!err && id)
		err = add_note(&out, id);
	if (!err && code.sh_size && code.sh_offset + code.sh_size <= loaded_end)
		err = add_section(&out, SNAPSHOT_UNWIND_CODE, elf->image, code, code.sh_offset);
	section = debug ? snapshot_elf__section(debug, DEBUG_FRAME) : NULL;
	if (!err && section)
		err = add_section(&out, DEBUG_FRAME, debug->image, *section,
				  append(&out, section->sh_size));
	err = err ?: add_names(&out) ?: add_tables(&out);
	strbuf_release(&out.table);
	return err;
}

int snapshot_elf__extract(const struct snapshot_elf *elf, unsigned int parts,
			  const struct build_id *id, struct snapshot_image *to)
{
	return extract(elf, parts, id, NULL, to);
}

int snapshot_elf__extract_tables(const struct snapshot_elf *elf, const struct snapshot_image *debug,
				 unsigned int parts, u64 room, struct snapshot_image *to)
{
	const Elf64_Shdr *section = NULL;
	struct snapshot_elf other = { };
	int err;

	parts |= SNAPSHOT_ELF_FRAMES;
	if (snapshot_elf__bytes(elf, parts) > room)
		parts = SNAPSHOT_ELF_FRAMES;
	if (snapshot_elf__bytes(elf, parts) > room)
		return -EFBIG;

	room -= snapshot_elf__bytes(elf, parts);
	if (!snapshot_elf__section(elf, DEBUG_FRAME) && !snapshot_gopclntab__section(elf) &&
	    !snapshot_elf__open(&other, debug))
		section = snapshot_elf__section(&other, DEBUG_FRAME);
	err = extract(elf, parts, NULL, section && section->sh_size <= room ? &other : NULL, to);
	snapshot_elf__close(&other);
	return err;
}
