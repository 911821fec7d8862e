/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Getting hold of what resolves a mapping, while it can still be reached. Callers take
 * turns, as the registry's do.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_BINARY_H
#define __PERF_SNAPSHOT_BINARIES_BINARY_H

#include <sys/stat.h>
#include <linux/list.h>
#include <perf/event.h>

#include "util/build-id.h"

/**
 * struct snapshot_binary - A mapped file, or a JIT's map, kept open so that its symbols
 *	outlive its name
 * @node: in the registry
 * @fd: -1 if it is not, or not yet, open
 * @st: when it was opened
 * @id: of size 0 if it has none
 * @inode: as MMAP2 records give them; 0 if none has
 * @device: as MMAP2 records give them; 0 if none has
 * @in_use: the current sweep has found it in the task history
 * @wanted_in: the last snapshot that named it
 * @serial: not 0 for a JIT, which the rest is for
 * @tmp_fd: the /tmp that it sees
 * @pid: as we and as it know it
 * @own_pid: as we and as it know it
 * @uid: the JIT's user
 */
struct snapshot_binary {
	struct list_head node;
	int fd;
	struct stat st;
	struct build_id id;
	u64 inode, device;
	bool in_use;
	u64 wanted_in;

	u64 serial;
	int tmp_fd;
	pid_t pid, own_pid;
	uid_t uid;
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
