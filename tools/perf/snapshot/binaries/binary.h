/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the very file that a process has mapped, and its debug file. Any of these may hang
 * with a file system, so the recorder itself calls none of them. There is no state.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_BINARY_H
#define __PERF_SNAPSHOT_BINARIES_BINARY_H

#include <sys/stat.h>
#include <perf/event.h>

#include "util/build-id.h"
#include "snapshot/elf/image.h"

/* Where a process has a file mapped. */
struct snapshot_mapped {
	pid_t task;	/* a thread of the process */
	u64 start;	/* the mapping's first address */
	u64 end;	/* the address after its last */
	struct stat st;	/* the file, when it was opened */
};

/* A mapped file that is open. */
struct snapshot_binary {
	struct snapshot_image image;
	struct snapshot_mapped mapped;	/* the mapping through which it was found */
	/* Of size 0 unless it is an ELF file. For one without a build id, it is made up. */
	struct build_id id;
};

#define SNAPSHOT_THROUGH_MAPPING	1	/* which works once it has lost its name */
#define SNAPSHOT_THROUGH_NAME		2	/* which works once the process has ended */
#define SNAPSHOT_THROUGH_EITHER		3

/* How to know the file when its record has no build id. */
struct snapshot_sought {
	struct build_id id;	/* the build id that it had before, or of size 0 */
	/* Without @id: it has not been written since this time, in ns since the epoch. */
	u64 mapped_at;
};

/* Returns whether it was found. The image is closed if not. */
bool snapshot_binary__open(struct snapshot_binary *binary, const struct perf_record_mmap2 *mmap2,
			   const struct snapshot_sought *sought, unsigned int through);

/* Take over @fd, and identify it. */
void snapshot_binary__init(struct snapshot_binary *binary, int fd);

/* Every process of our word size has the same vdso as we do. */
void snapshot_binary__open_vdso(struct snapshot_binary *binary);

/* The debug file of a @binary at @name, in the root of @pid or else in ours. It may not exist. */
struct snapshot_image snapshot_binary__debug_file(const struct snapshot_binary *binary, pid_t pid,
						  const char *name);

/* Whether @fd is mapped there still. This waits for the process's mmap_lock. */
bool snapshot_mapped__is_current(const struct snapshot_mapped *mapped, int fd);

/* Whether an open file has been written to since it was opened. */
bool snapshot_binary__has_changed(const struct snapshot_binary *binary);

bool snapshot_build_id__is_made_up(const struct build_id *id);

/* Stands for @id in tables. Its top bit is set, which that of an inode's generation never is. */
u64 snapshot_build_id__key(const struct build_id *id);

/*
 * What a file's names are under in a snapshot: its build id, or else what its record has. For a
 * made-up id, the recorder has put the key in @generation.
 */
u64 snapshot_mapping__key(const struct build_id *id, u64 inode, u64 generation);

static inline bool snapshot_generation__is_key(u64 generation)
{
	return generation >> 63;
}

/* The length of a mapping's name without " (deleted)". */
size_t snapshot_path_length(const char *filename);

#endif /* __PERF_SNAPSHOT_BINARIES_BINARY_H */
