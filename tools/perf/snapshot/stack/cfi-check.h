/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libdw allocates for each register that a rule names, and for each state that it remembers. So
 * a few bytes of a damaged .eh_frame can take gigabytes. These look before it does.
 */
#ifndef __PERF_SNAPSHOT_STACK_CFI_CHECK_H
#define __PERF_SNAPSHOT_STACK_CFI_CHECK_H

#include <stdbool.h>
#include <libelf.h>
#include <linux/types.h>

/**
 * struct snapshot_eh_frame - The .eh_frame of a 64-bit file
 * @ident: the file's e_ident
 * @data: its contents
 * @address: at which it is linked
 * @index_address: at which .eh_frame_hdr is linked
 * @index: the table there, by which libdw finds an entry; or NULL
 * @nr: of its rows
 * @is_debug: it is a .debug_frame instead
 */
struct snapshot_eh_frame {
	const unsigned char *ident;
	Elf_Data *data;
	u64 address, index_address;
	const struct snapshot_eh_frame_row {
		s32 function, entry;
	} *index;
	u32 nr;
	bool is_debug;
};

/* Returns whether the file has an .eh_frame that is safe to give to libdw. */
bool snapshot_eh_frame__open(struct snapshot_eh_frame *frames, Elf *elf);

/* Likewise for the contents of a .debug_frame. */
bool snapshot_debug_frame__is_safe(Elf *elf, Elf_Data *data);

/* Whether libdw may be asked about @address. */
bool snapshot_eh_frame__is_safe(const struct snapshot_eh_frame *frames, u64 address);

/* Where the function at or before @address starts; or 0. */
u64 snapshot_eh_frame__function(const struct snapshot_eh_frame *frames, u64 address);

#endif /* __PERF_SNAPSHOT_STACK_CFI_CHECK_H */
