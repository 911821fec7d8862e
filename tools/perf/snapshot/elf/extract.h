/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copying the parts of a binary that explain its samples. The copy is an ELF file still, which
 * any reader takes for the whole. A program's data is in no part, so it is never copied.
 */
#ifndef __PERF_SNAPSHOT_ELF_EXTRACT_H
#define __PERF_SNAPSHOT_ELF_EXTRACT_H

#include <linux/bits.h>
#include "snapshot/elf/headers.h"

#define SNAPSHOT_ELF_FRAMES		BIT(0)	/* all that the recorder's unwinder needs */
#define SNAPSHOT_ELF_DEBUG_FRAME	BIT(1)	/* even that of Go, which has frame pointers */
#define SNAPSHOT_ELF_SYMBOLS		BIT(2)
#define SNAPSHOT_ELF_CODE		BIT(3)
#define SNAPSHOT_ELF_DWARF		BIT(4)

#define SNAPSHOT_ELF_NAMES	(SNAPSHOT_ELF_FRAMES | SNAPSHOT_ELF_SYMBOLS)
#define SNAPSHOT_ELF_ALL	GENMASK(4, 0)

/* In a copy with the frames, the section that has code for which there may be no tables. */
#define SNAPSHOT_UNWIND_CODE	".unwind_code"

/* How many bytes @parts take. It is 0 if the file has none of them. */
u64 snapshot_elf__bytes(const struct snapshot_elf *elf, unsigned int parts);

/* The most parts that fit in @room, leaving out DWARF first and code next; or 0. */
unsigned int snapshot_elf__parts_for(const struct snapshot_elf *elf, u64 room);

/*
 * Copy some parts to the empty @to. @id, if given, is added, since no reader looks in a cache for
 * a file without one. Returns -ESTALE if the file cannot be read.
 */
int snapshot_elf__extract(const struct snapshot_elf *elf, unsigned int parts,
			  const struct build_id *id, struct snapshot_image *to);

/*
 * Copy the frames and those @parts, with the .debug_frame of @debug, which need not exist, if the
 * file has none. Returns -EFBIG if even the frames take more than @room.
 */
int snapshot_elf__extract_tables(const struct snapshot_elf *elf, const struct snapshot_image *debug,
				 unsigned int parts, u64 room, struct snapshot_image *to);

#endif /* __PERF_SNAPSHOT_ELF_EXTRACT_H */
