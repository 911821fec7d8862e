/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copying files to the build-id cache. For the holder's threads, any number at once.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_CACHE_H
#define __PERF_SNAPSHOT_BINARIES_CACHE_H

#include <linux/types.h>
#include "util/build-id.h"
#include "snapshot/binaries/cache-marks.h"

struct snapshot_binary;

enum snapshot_save_kind {
	SNAPSHOT_SAVE_BINARY,
	SNAPSHOT_SAVE_VDSO,
	SNAPSHOT_SAVE_KALLSYMS,
	SNAPSHOT_SAVE_MODULE,
	SNAPSHOT_SAVE_JIT,
	SNAPSHOT_SAVE_JIT_AGAIN,	/* for the snapshots just before it was written anew */
	SNAPSHOT_SAVE_RELEASE,		/* none of the run's files needs it any more */
};

#define SNAPSHOT_CACHE_DEFAULT	(8ULL << 30)

/**
 * struct snapshot_save - A file to save
 * @kind: what it is
 * @id: its build id
 * @size: how much of it
 * @mark: who needs it
 * @quota: the most bytes that recorders may have in the cache
 */
struct snapshot_save {
	enum snapshot_save_kind kind;
	struct build_id id;
	u64 size;
	struct snapshot_cache_mark mark;
	u64 quota;
};

/**
 * snapshot_cache__save() - save a file, unless the cache has it
 * @save: which
 * @name: its name in the cache
 * @binary: the file and its debug file, as far as they are open
 * @addresses: for a JIT, a sorted file of those whose symbols are needed; or -1 for all
 *
 * Return: 0, or a negative errno.
 */
int snapshot_cache__save(const struct snapshot_save *save, const char *name,
			 const struct snapshot_binary *binary, int addresses);

#endif /* __PERF_SNAPSHOT_BINARIES_CACHE_H */
