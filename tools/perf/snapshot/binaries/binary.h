/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Getting hold of what resolves a mapping, while it can still be reached. Any of these may
 * hang with a file system, so only the holder calls them, one at a time for each binary.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_BINARY_H
#define __PERF_SNAPSHOT_BINARIES_BINARY_H

#include <sys/stat.h>
#include <perf/event.h>

#include "util/build-id.h"

/**
 * struct snapshot_binary - A mapped file, or a JIT's map, kept open so that its symbols
 *	outlive its name
 * @fd: -1 if it is not, or not yet, open
 * @st: when it was last looked at
 * @id: of size 0 if it has none
 * @debug_fd: the file that has the symbols that it lacks, or -1
 * @pid: not 0 for a JIT, which the rest is for
 * @own_pid: as the JIT knows it
 * @tmp_fd: the /tmp that it sees, or -1 if that is ours
 * @uid: its user
 * @ended: it has been seen to have
 */
struct snapshot_binary {
	int fd;
	struct stat st;
	struct build_id id;
	int debug_fd;

	pid_t pid, own_pid;
	int tmp_fd;
	uid_t uid;
	bool ended;
};

/**
 * snapshot_binary__open_file() - open the very file that was mapped, and identify it
 * @binary: the binary
 * @mmap2: the mapping
 *
 * Return: 0, or -ENOENT.
 */
int snapshot_binary__open_file(struct snapshot_binary *binary,
			       const struct perf_record_mmap2 *mmap2);

/**
 * snapshot_binary__open_debug_file() - open the debug file that goes with it, if there is one
 * @binary: one that is open
 * @mmap2: its mapping
 *
 * An upgrade replaces both, and a container takes both with it.
 */
void snapshot_binary__open_debug_file(struct snapshot_binary *binary,
				      const struct perf_record_mmap2 *mmap2);

/**
 * snapshot_binary__open_module() - open a kernel module's file, if it is still that
 * @binary: the binary
 * @path: the file
 * @id: the module's
 */
void snapshot_binary__open_module(struct snapshot_binary *binary, const char *path,
				  const struct build_id *id);

/**
 * snapshot_binary__open_vdso() - make a file of the vdso, and identify it
 * @binary: the binary
 *
 * Every process of our word size has the same as we do.
 *
 * Return: 0, or a negative errno.
 */
int snapshot_binary__open_vdso(struct snapshot_binary *binary);

/**
 * snapshot_binary__find_jit() - note where a JIT's map will be
 * @binary: the binary
 * @pid: the JIT
 *
 * The map may not be there yet, so hold its directory. That outlives a container.
 */
void snapshot_binary__find_jit(struct snapshot_binary *binary, pid_t pid);

/**
 * snapshot_binary__open_jit() - open that map if it is there, and read its size
 * @binary: the binary
 *
 * One that is open stays so until another takes its name.
 *
 * Return: Whether it is open.
 */
bool snapshot_binary__open_jit(struct snapshot_binary *binary);

/**
 * snapshot_binary__close() - close its descriptors
 * @binary: the binary
 */
void snapshot_binary__close(struct snapshot_binary *binary);

/**
 * snapshot_path_length() - measure a mapping's name without " (deleted)"
 * @filename: as the kernel gives it
 *
 * Return: The length.
 */
size_t snapshot_path_length(const char *filename);

#endif /* __PERF_SNAPSHOT_BINARIES_BINARY_H */
