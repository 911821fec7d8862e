// SPDX-License-Identifier: GPL-2.0
/* Reading ELF headers within fixed bounds. */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/build-id.h"
#include "snapshot/elf/headers.h"

#define FRAMES_MAX	500000
#define SEGMENTS_MAX	256
#define SECTIONS_MAX	4096
#define NAMES_MAX	(256 * 1024)
#define NOTES_MAX	4096

/* How every linker encodes the address of .eh_frame in its index: 32 bits, from there. */
#define PCREL_SDATA4	0x1b

static const char made_up_names[] = "\0.note\0.text\0.eh_frame_hdr\0.eh_frame";

static bool read_ehdr(struct snapshot_elf *elf)
{
	const u8 order = htobe16(1) == 1 ? ELFDATA2MSB : ELFDATA2LSB;
	Elf64_Ehdr *ehdr = &elf->ehdr;
	Elf32_Ehdr small;

	if (!snapshot_image__read(elf->image, ehdr, sizeof(*ehdr), 0) ||
	    memcmp(ehdr->e_ident, ELFMAG, SELFMAG) || ehdr->e_ident[EI_DATA] != order)
		return false;
	if (ehdr->e_ident[EI_CLASS] != ELFCLASS32)
		return snapshot_elf__is_64(elf);

	memcpy(&small, ehdr, sizeof(small));
	ehdr->e_entry = small.e_entry;
	ehdr->e_phoff = small.e_phoff;
	ehdr->e_shoff = small.e_shoff;
	ehdr->e_flags = small.e_flags;
	ehdr->e_phnum = small.e_phnum;
	ehdr->e_shnum = small.e_shnum;
	ehdr->e_shstrndx = small.e_shstrndx;
	return true;
}

static bool read_segments(struct snapshot_elf *elf)
{
	const size_t size = snapshot_elf__is_64(elf) ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	Elf32_Phdr small;

	if (!snapshot_image__read(elf->image, elf->segments, elf->ehdr.e_phnum * size,
				  elf->ehdr.e_phoff))
		return false;

	/* From the last, so that none is overwritten before it is widened. */
	for (int i = elf->ehdr.e_phnum - 1; size == sizeof(small) && i >= 0; i--) {
		memcpy(&small, (char *)elf->segments + i * size, size);
		elf->segments[i] = (Elf64_Phdr){
			small.p_type, small.p_flags, small.p_offset, small.p_vaddr, small.p_paddr,
			small.p_filesz, small.p_memsz, small.p_align,
		};
	}
	return true;
}

static bool read_sections(struct snapshot_elf *elf)
{
	const size_t size = snapshot_elf__is_64(elf) ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	const Elf64_Shdr *names;
	Elf32_Shdr small;

	if (elf->ehdr.e_shstrndx >= elf->ehdr.e_shnum ||
	    !snapshot_image__read(elf->image, elf->sections, elf->ehdr.e_shnum * size,
				  elf->ehdr.e_shoff))
		return false;

	for (int i = elf->ehdr.e_shnum - 1; size == sizeof(small) && i >= 0; i--) {
		memcpy(&small, (char *)elf->sections + i * size, size);
		elf->sections[i] = (Elf64_Shdr){
			small.sh_name, small.sh_type, small.sh_flags, small.sh_addr,
			small.sh_offset, small.sh_size, small.sh_link, small.sh_info,
			small.sh_addralign, small.sh_entsize,
		};
	}

	names = &elf->sections[elf->ehdr.e_shstrndx];
	elf->names_size = min_t(u64, names->sh_size, NAMES_MAX) + 1;
	elf->names = calloc(1, elf->names_size);
	return elf->names &&
	       snapshot_image__read(elf->image, elf->names, elf->names_size - 1, names->sh_offset);
}

static void make_up_section(struct snapshot_elf *elf, const char *name, u32 type, u64 flags,
			    const Elf64_Phdr *range)
{
	const char *found = memmem(made_up_names, sizeof(made_up_names), name, strlen(name) + 1);

	elf->sections[elf->ehdr.e_shnum++] = (Elf64_Shdr){
		.sh_name = found - made_up_names, .sh_type = type, .sh_flags = SHF_ALLOC | flags,
		.sh_addr = range->p_vaddr, .sh_offset = range->p_offset,
		.sh_size = range->p_filesz, .sh_addralign = 4,
	};
}

/* The index says where the tables begin, and an entry of length 0 ends them. Data may follow. */
static u64 frames_size(const struct snapshot_image *image, u64 offset, u64 most)
{
	u64 size = 0;
	u32 length;

	for (int i = 0; i < FRAMES_MAX; i++) {
		if (!snapshot_image__read(image, &length, sizeof(length), offset + size) ||
		    sizeof(length) + (u64)length > most - size)
			break;

		size += sizeof(length) + (u64)length;
		if (!length)
			break;
	}
	return size;
}

/* Many linkers put the headers, the code and the constants in one segment. */
static bool has_only_code(const Elf64_Phdr *segment)
{
	return (segment->p_flags & (PF_X | PF_W)) == PF_X && segment->p_offset;
}

static void make_up_frames(struct snapshot_elf *elf, const Elf64_Phdr *index)
{
	struct { u8 version, encodings[3]; s32 frames; } head;
	const Elf64_Phdr *segment;
	Elf64_Phdr frames;

	if (!snapshot_image__read(elf->image, &head, sizeof(head), index->p_offset) ||
	    head.encodings[0] != PCREL_SDATA4)
		return;

	frames.p_vaddr = index->p_vaddr + offsetof(typeof(head), frames) + head.frames;
	snapshot_elf__for_each_segment(elf, segment) {
		const u64 into = frames.p_vaddr - segment->p_vaddr;

		if (segment->p_type != PT_LOAD || into >= segment->p_filesz)
			continue;

		frames.p_offset = segment->p_offset + into;
		frames.p_filesz = frames_size(elf->image, frames.p_offset,
					      segment->p_filesz - into);
		make_up_section(elf, ".eh_frame_hdr", SHT_PROGBITS, 0, index);
		make_up_section(elf, ".eh_frame", SHT_PROGBITS, 0, &frames);
		return;
	}
}

static bool make_up_sections(struct snapshot_elf *elf)
{
	const Elf64_Phdr *segment;

	elf->sections[0] = (Elf64_Shdr){ };
	elf->ehdr.e_shnum = 1;
	elf->ehdr.e_shstrndx = 0;
	snapshot_elf__for_each_segment(elf, segment) {
		if (segment->p_type == PT_NOTE)
			make_up_section(elf, ".note", SHT_NOTE, 0, segment);
		else if (segment->p_type == PT_LOAD && has_only_code(segment))
			make_up_section(elf, ".text", SHT_PROGBITS, SHF_EXECINSTR, segment);
		else if (segment->p_type == PT_GNU_EH_FRAME)
			make_up_frames(elf, segment);
	}

	free(elf->names);
	elf->names_size = sizeof(made_up_names);
	elf->names = malloc(elf->names_size);
	return elf->names && memcpy(elf->names, made_up_names, elf->names_size);
}

int snapshot_elf__open(struct snapshot_elf *elf, const struct snapshot_image *image)
{
	Elf64_Ehdr *ehdr = &elf->ehdr;
	Elf64_Shdr *section;

	*elf = (struct snapshot_elf){ .image = image };
	if (!read_ehdr(elf) || ehdr->e_phnum > SEGMENTS_MAX)
		goto not_elf;
	/* Such a file is still usable, with sections made up from its segments. */
	if (ehdr->e_shnum > SECTIONS_MAX)
		ehdr->e_shnum = 0;

	elf->segments = calloc(ehdr->e_phnum + 1, sizeof(*elf->segments));
	/* make_up_sections() adds up to two sections for each segment, after the null one. */
	elf->sections = calloc(ehdr->e_shnum + 2 * ehdr->e_phnum + 1, sizeof(*elf->sections));
	if (!elf->segments || !elf->sections || !read_segments(elf) ||
	    (!read_sections(elf) && !make_up_sections(elf)))
		goto not_elf;

	snapshot_elf__for_each_section(elf, section) {
		if (!snapshot_image__has(image, section->sh_offset, section->sh_size))
			section->sh_type = SHT_NOBITS;
	}
	return 0;

not_elf:
	snapshot_elf__close(elf);
	return -ENOEXEC;
}

void snapshot_elf__close(struct snapshot_elf *elf)
{
	free(elf->segments);
	free(elf->sections);
	free(elf->names);
	*elf = (struct snapshot_elf){ };
}

const char *snapshot_elf__name(const struct snapshot_elf *elf, const Elf64_Shdr *section)
{
	return section->sh_name < elf->names_size ? elf->names + section->sh_name : "";
}

const Elf64_Shdr *snapshot_elf__section(const struct snapshot_elf *elf, const char *name)
{
	const Elf64_Shdr *section;

	snapshot_elf__for_each_section(elf, section) {
		if (section->sh_type != SHT_NOBITS &&
		    !strcmp(snapshot_elf__name(elf, section), name))
			return section;
	}
	return NULL;
}

bool snapshot_elf__has_symtab(const struct snapshot_elf *elf)
{
	return snapshot_elf__section(elf, ".symtab");
}

bool snapshot_elf__offset(const struct snapshot_elf *elf, u64 address, u64 *offset)
{
	const Elf64_Phdr *segment;

	snapshot_elf__for_each_segment(elf, segment) {
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz) {
			*offset = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

static bool find_id_in(const struct snapshot_elf *elf, const Elf64_Shdr *section,
		       struct build_id *id)
{
	const size_t size = min_t(u64, section->sh_size, NOTES_MAX);
	u32 notes[NOTES_MAX / sizeof(u32)];

	if (!snapshot_image__read(elf->image, notes, size, section->sh_offset))
		return false;

	for (u64 at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
		const Elf64_Nhdr *note = (const void *)notes + at;
		const u64 body = at + sizeof(*note) + round_up((u64)note->n_namesz, 4);

		at = body + round_up((u64)note->n_descsz, 4);
		if (body + note->n_descsz <= size && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			build_id__init(id, (const u8 *)notes + body,
				       min_t(u32, note->n_descsz, BUILD_ID_SIZE));
			return id->size;
		}
	}
	return false;
}

bool snapshot_image__build_id(const struct snapshot_image *image, struct build_id *id)
{
	const Elf64_Shdr *section;
	struct snapshot_elf elf;

	*id = (struct build_id){ };
	if (snapshot_elf__open(&elf, image))
		return false;

	snapshot_elf__for_each_section(&elf, section) {
		if (section->sh_type == SHT_NOTE && find_id_in(&elf, section, id))
			break;
	}
	snapshot_elf__close(&elf);
	return true;
}

/* An old perf.data has short ids padded with zeroes. */
bool snapshot_image__has_build_id(const struct snapshot_image *image, const struct build_id *id)
{
	struct build_id found;

	return snapshot_image__build_id(image, &found) && found.size && found.size <= id->size &&
	       !memcmp(found.data, id->data, id->size);
}
