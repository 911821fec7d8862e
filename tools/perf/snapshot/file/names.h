/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names of a snapshot's own addresses, which it carries if its stacks were unwound. They are
 * three tables of its description: the files, their symbols, and the text of those, each of
 * which ends in a NUL. All of this is in files.
 */
#ifndef __PERF_SNAPSHOT_FILE_NAMES_H
#define __PERF_SNAPSHOT_FILE_NAMES_H

#include <linux/types.h>

/* Keys that are not those of a binary. */
#define SNAPSHOT_NAMES_KERNEL	1
#define SNAPSHOT_NAMES_VDSO	2

/* A binary, a JIT's code or the kernel. */
struct snapshot_named_file {
	u64 key;	/* see snapshot_mapping__key() */
	u64 first;	/* the index of its first symbol */
	u64 nr;
	u64 nr_unnamed;	/* addresses that had none, or for which there was no room */
};

struct snapshot_name {
	u64 start;	/* its offset in a binary, or else its address */
	u32 size;
	u32 text;	/* where its name begins. It is not demangled. */
};

#endif /* __PERF_SNAPSHOT_FILE_NAMES_H */
