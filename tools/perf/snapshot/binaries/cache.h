/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Adding to the build-id cache. Any number of threads and of recorders may do so at once. A file
 * is on the disk before it has a name, so a power cut leaves none that is empty.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_CACHE_H
#define __PERF_SNAPSHOT_BINARIES_CACHE_H

#include "snapshot/base/atomic-file.h"
#include "snapshot/binaries/binary.h"
#include "snapshot/binaries/cache-marks.h"
#include "snapshot/binaries/jit-symbols.h"

enum snapshot_save_kind {
	SNAPSHOT_SAVE_BINARY,
	SNAPSHOT_SAVE_NOTHING,		/* only trim the cache to its quota */
	SNAPSHOT_SAVE_VDSO,
	SNAPSHOT_SAVE_KALLSYMS,
	SNAPSHOT_SAVE_MODULE,
	SNAPSHOT_SAVE_JIT,
	SNAPSHOT_SAVE_JIT_AGAIN,	/* for the snapshots just before it was written anew */
};

#define SNAPSHOT_CACHE_DEFAULT	(8ULL << 30)

/* A file to save. */
struct snapshot_save {
	enum snapshot_save_kind kind;
	struct build_id id;
	u64 size;			/* how much of a JIT's map */
	unsigned int parts;		/* which of a binary's, if not all */
	struct snapshot_cache_mark mark;	/* who needs it */
	u64 quota;			/* the most bytes that recorders may have in the cache */
};

enum snapshot_cached {
	SNAPSHOT_CACHED_NOTHING,	/* or nothing that is sound */
	SNAPSHOT_CACHED_NAMES,		/* the file was gone before its code could be saved */
	SNAPSHOT_CACHED_ALL,
};

/* What the cache has of a file. An entry that is found is marked as needed. */
enum snapshot_cached snapshot_cache__find(const struct snapshot_save *save);

/* Remove what is over the quota, which an earlier run may have had more of. */
void snapshot_cache__trim(const struct snapshot_save *save);

/* An entry's "elf", "debug" or "vdso". It may not exist. */
struct snapshot_image snapshot_cache__open(const struct build_id *id, const char *file);

/*
 * A path in the cache that ends as @name does. A mapping that is named so resolves for readers
 * with another cache. Only the entries of JITs and of made-up ids have it.
 */
void snapshot_cache__alias(const struct build_id *id, const char *name, char *path, size_t size);

/* The name that an alias was made from, into @name. Returns false if @path is none. */
bool snapshot_cache__unalias(const struct build_id *id, const char *path, char *name, size_t size);

/* A binary's files, which are written but are in no entry yet. */
struct snapshot_cache_draft {
	struct snapshot_atomic_file elf;	/* the binary's parts */
	struct snapshot_atomic_file debug;	/* its debug file's */
	bool names_only;			/* it lacks the code, which a later save may have */
};

/*
 * A binary takes two steps, so that it can be closed before the wait for the disk. The second
 * must follow the first, and is given its result. These return 0, or a negative errno.
 */
int snapshot_cache__write_binary(struct snapshot_cache_draft *draft,
				 const struct snapshot_save *save,
				 const struct snapshot_binary *binary,
				 const struct snapshot_image *debug);
int snapshot_cache__add_binary(struct snapshot_cache_draft *draft, const struct snapshot_save *save,
			       const char *name, int err);

/* Add the kernel's symbols, a module or the vdso. @fd is read to its end. */
int snapshot_cache__add_file(const struct snapshot_save *save, const char *name, int fd);

/* Add the symbols of the @addresses in a file, or all for -1; or renew those of earlier ones. */
int snapshot_cache__add_jit(const struct snapshot_save *save, const char *name,
			    const struct snapshot_image *map,
			    const struct snapshot_jit_growth *growth, int addresses);

#endif /* __PERF_SNAPSHOT_BINARIES_CACHE_H */
