/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copying files to the build-id cache. For the holder's threads, any number at once.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_CACHE_H
#define __PERF_SNAPSHOT_BINARIES_CACHE_H

#include <linux/types.h>
#include "util/build-id.h"

enum snapshot_save_kind {
	SNAPSHOT_SAVE_BINARY,
	SNAPSHOT_SAVE_VDSO,
	SNAPSHOT_SAVE_KALLSYMS,
	SNAPSHOT_SAVE_JIT,
};

/* Past this many bytes in one run, nothing more is saved. */
#define SNAPSHOT_SAVE_MAX	(8ULL << 30)

/**
 * struct snapshot_save - A file to save
 * @kind: what it is
 * @id: its build id
 * @size: how much of it
 */
struct snapshot_save {
	enum snapshot_save_kind kind;
	struct build_id id;
	u64 size;
};

/**
 * snapshot_cache__save() - save a file, unless the cache has it
 * @save: which
 * @name: its name in the cache
 * @fd: the file, which stays the caller's. Not used for the kernel's symbols.
 *
 * Return: 0, or a negative errno.
 */
int snapshot_cache__save(const struct snapshot_save *save, const char *name, int fd);

#endif /* __PERF_SNAPSHOT_BINARIES_CACHE_H */
