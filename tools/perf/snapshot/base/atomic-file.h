/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Files that appear whole or not at all, and the links and copies of them. Any thread
 * may call, each with files of its own.
 */
#ifndef __PERF_SNAPSHOT_BASE_ATOMIC_FILE_H
#define __PERF_SNAPSHOT_BASE_ATOMIC_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

/* A file that has no proper name until it is whole. */
struct snapshot_atomic_file {
	int fd;		/* open for reading and writing, or -1 */
	char *temp;	/* its temporary name if O_TMPFILE is unsupported, or NULL */
};

/* @path is any name in the directory that the file is for. */
int snapshot_atomic_file__open(struct snapshot_atomic_file *draft, const char *path);

/* Give the file its name, in one step. After -EEXIST it can be named again. */
int snapshot_atomic_file__name(struct snapshot_atomic_file *draft, const char *path, bool replace);

/* A file that has no name yet is removed. */
void snapshot_atomic_file__close(struct snapshot_atomic_file *draft);

/* Make a path absolute. It stays relative if the current directory has no name. */
void snapshot_path__absolute(char *buf, size_t size, const char *path);

/* Give a file another name, in one step, replacing what has it. */
int snapshot_path__link(const char *existing, const char *path);

/* Remove what recorders that were killed have left beside @path. */
void snapshot_path__sweep(const char *path);

/* Copy a whole open file to @path, which is replaced in one step. */
int snapshot_path__copy(int from, const char *path);

#endif /* __PERF_SNAPSHOT_BASE_ATOMIC_FILE_H */
