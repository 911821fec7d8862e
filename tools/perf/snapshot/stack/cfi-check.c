// SPDX-License-Identifier: GPL-2.0
/* With an index, only the entry that is asked for is checked. Without, all are, at the start. */
#include <dwarf.h>
#include <gelf.h>
#include <string.h>
#include <elfutils/libdw.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "snapshot/stack/cfi-check.h"

/* Each is several times what compilers and hand-written assembly have. */
#define REGISTERS_MAX	160
#define STATES_MAX	64
#define EXPRESSION_MAX	256
#define ENTRY_MAX	SZ_1M
#define ALIASES_MAX	16

/* Without an index, libdw keeps each entry that it passes. */
#define UNINDEXED_MAX	(64 << 10)

#define LEB_MAX		10

/* r is a register, n another number, e an expression, a an address, and a digit so many bytes. */
static const char *const operands[] = {
	[DW_CFA_nop] = "", [DW_CFA_set_loc] = "a",
	[DW_CFA_advance_loc1] = "1", [DW_CFA_advance_loc2] = "2", [DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn", [DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r", [DW_CFA_same_value] = "r", [DW_CFA_register] = "rn",
	[DW_CFA_remember_state] = "", [DW_CFA_restore_state] = "",
	[DW_CFA_def_cfa] = "nn", [DW_CFA_def_cfa_register] = "n", [DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "e", [DW_CFA_expression] = "re",
	[DW_CFA_offset_extended_sf] = "rn", [DW_CFA_def_cfa_sf] = "nn",
	[DW_CFA_def_cfa_offset_sf] = "n", [DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn", [DW_CFA_val_expression] = "re",
	[DW_CFA_AARCH64_negate_ra_state] = "",
	[DW_CFA_GNU_args_size] = "n", [DW_CFA_GNU_negative_offset_extended] = "rn",
};

struct program {
	const u8 *at, *end;
	unsigned int address_size;
};

/* Returns UINT64_MAX for one that is cut off or too long. */
static u64 read_number(struct program *program)
{
	u64 value = 0;

	for (int i = 0; i < LEB_MAX && program->at < program->end; i++) {
		const u8 byte = *program->at++;

		value |= (u64)(byte & 0x7f) << 7 * i;
		if (!(byte & 0x80))
			return min(value, (u64)INT64_MAX);
	}
	return UINT64_MAX;
}

static bool skip(struct program *program, u64 bytes)
{
	if (program->at > program->end || bytes > (u64)(program->end - program->at))
		return false;

	program->at += bytes;
	return true;
}

static bool check_operand(struct program *program, char kind)
{
	u64 value;

	if (kind == 'a' || kind <= '9')
		return skip(program, kind == 'a' ? program->address_size : kind - (u64)'0');

	value = read_number(program);
	if (kind == 'e')
		return value <= EXPRESSION_MAX && skip(program, value);
	return kind == 'r' ? value < REGISTERS_MAX : value != UINT64_MAX;
}

static bool check_program(struct program program)
{
	int states = 0;

	if (program.end - program.at > ENTRY_MAX)
		return false;

	while (program.at < program.end) {
		const u8 opcode = *program.at++;
		const char *kinds = opcode < ARRAY_SIZE(operands) ? operands[opcode] : NULL;

		/* The commonest have an operand in their low bits. */
		if (opcode >= DW_CFA_advance_loc)
			kinds = (opcode & 0xc0) == DW_CFA_offset ? "n" : "";

		states += opcode == DW_CFA_remember_state;
		states -= opcode == DW_CFA_restore_state && states;
		if (!kinds || states > STATES_MAX)
			return false;

		for (; *kinds; kinds++) {
			if (!check_operand(&program, *kinds))
				return false;
		}
	}
	return true;
}

/* Returns 0 for an encoding that has no fixed size. */
static unsigned int size_of(u8 encoding)
{
	static const u8 sizes[8] = {
		[DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4,
		[DW_EH_PE_udata8] = 8,
	};

	return (encoding & 0x70) == DW_EH_PE_aligned ? 0 : sizes[encoding & 7];
}

/* Of the addresses in a CIE's entries; or 0. Each letter says what comes next in its data. */
static unsigned int address_size(const Dwarf_CIE *cie)
{
	struct program data = {
		cie->augmentation_data, cie->augmentation_data + cie->augmentation_data_size, 0,
	};
	unsigned int size = sizeof(u64);

	if (!*cie->augmentation)
		return size;
	if (*cie->augmentation != 'z')
		return 0;

	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (strchr("SBG", *letter))
			continue;
		if (!strchr("LPR", *letter) || !skip(&data, 1))
			return 0;

		if (*letter == 'R')
			size = size_of(data.at[-1]);
		if (*letter == 'P' && (!size_of(data.at[-1]) || !skip(&data, size_of(data.at[-1]))))
			return 0;
	}
	return size;
}

/* Returns whether @entry is harmless. One that cannot be parsed is, as libdw gives up too. */
static bool check_entry(const struct snapshot_eh_frame *frames, const Dwarf_CFI_Entry *entry)
{
	struct program first, own = { entry->fde.start, entry->fde.end, 0 };
	Dwarf_CFI_Entry cie;
	Dwarf_Off next;

	if (dwarf_cfi_cie_p(entry) ||
	    dwarf_next_cfi(frames->ident, frames->data, !frames->is_debug, entry->fde.CIE_pointer,
			   &next, &cie) ||
	    !dwarf_cfi_cie_p(&cie))
		return true;

	own.address_size = address_size(&cie.cie);
	first = (struct program){
		cie.cie.initial_instructions, cie.cie.initial_instructions_end, own.address_size,
	};
	return own.address_size && cie.cie.return_address_register < REGISTERS_MAX &&
	       skip(&own, 2 * own.address_size) &&
	       (!*cie.cie.augmentation || skip(&own, read_number(&own))) &&
	       check_program(first) && check_program(own);
}

static bool check_all(const struct snapshot_eh_frame *frames)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off at = 0, next;

	for (unsigned int nr = 0; nr < UNINDEXED_MAX; nr++, at = next) {
		const int result = dwarf_next_cfi(frames->ident, frames->data, !frames->is_debug,
						  at, &next, &entry);

		if (result)
			return result > 0;
		if (!check_entry(frames, &entry))
			return false;
	}
	return false;
}

/* Only in a table that is sorted does every search come to the same row. */
static bool open_index(struct snapshot_eh_frame *frames, const Elf_Data *data)
{
	static const u8 usual[] = {
		1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
		DW_EH_PE_datarel | DW_EH_PE_sdata4,
	};
	const struct {
		u8 encodings[sizeof(usual)];
		u32 frames, nr;
		struct snapshot_eh_frame_row rows[];
	} *head = data->d_buf;

	if (!head || data->d_size < offsetof(typeof(*head), nr) || (long)head % sizeof(u32))
		return false;
	if (head->encodings[2] == DW_EH_PE_omit)
		return check_all(frames);
	if (data->d_size < sizeof(*head) || memcmp(head->encodings, usual, sizeof(usual)) ||
	    !head->nr || head->nr > (data->d_size - sizeof(*head)) / sizeof(*head->rows))
		return false;

	for (u32 i = 1; i < head->nr; i++) {
		if (head->rows[i].function < head->rows[i - 1].function)
			return false;
	}
	frames->index = head->rows;
	frames->nr = head->nr;
	return true;
}

/* libdw takes the first .eh_frame, and the last index before it. */
bool snapshot_eh_frame__open(struct snapshot_eh_frame *frames, Elf *elf)
{
	Elf_Scn *section = NULL, *index = NULL;
	size_t names = 0;
	GElf_Shdr shdr;

	*frames = (struct snapshot_eh_frame){ .ident = (void *)elf_getident(elf, NULL) };
	elf_getshdrstrndx(elf, &names);
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &shdr)) {
		const char *name = elf_strptr(elf, names, shdr.sh_name) ?: "";

		if (!strcmp(name, ".eh_frame_hdr")) {
			index = section;
			frames->index_address = shdr.sh_addr;
		} else if (!strcmp(name, ".eh_frame")) {
			frames->data = elf_rawdata(section, NULL);
			frames->address = shdr.sh_addr;
			break;
		}
	}
	if (!frames->data || !frames->data->d_buf)
		return false;
	if (!index)
		return check_all(frames);
	return elf_rawdata(index, NULL) && open_index(frames, elf_rawdata(index, NULL));
}

bool snapshot_debug_frame__is_safe(Elf *elf, Elf_Data *data)
{
	const struct snapshot_eh_frame frames = {
		.ident = (void *)elf_getident(elf, NULL), .data = data, .is_debug = true,
	};

	return data && data->d_buf && check_all(&frames);
}

/* How many rows are of functions that start at or before @address. */
static u32 rows_up_to(const struct snapshot_eh_frame *frames, u64 address)
{
	u32 low = 0, high = frames->nr;

	while (low < high) {
		const u32 middle = low + (high - low) / 2;

		if (frames->index_address + frames->index[middle].function <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool snapshot_eh_frame__is_safe(const struct snapshot_eh_frame *frames, u64 address)
{
	const u32 nr = rows_up_to(frames, address);

	for (u32 i = nr; i-- && frames->index[i].function == frames->index[nr - 1].function;) {
		const u64 at = frames->index_address + frames->index[i].entry - frames->address;
		Dwarf_CFI_Entry entry;
		Dwarf_Off next;

		if (nr - i > ALIASES_MAX || at >= frames->data->d_size ||
		    dwarf_next_cfi(frames->ident, frames->data, !frames->is_debug, at,
				   &next, &entry) ||
		    !check_entry(frames, &entry))
			return false;
	}
	return nr || !frames->index;
}

u64 snapshot_eh_frame__function(const struct snapshot_eh_frame *frames, u64 address)
{
	const u32 nr = rows_up_to(frames, address);

	return nr ? frames->index_address + frames->index[nr - 1].function : 0;
}
