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

/**
 * struct snapshot_atomic_file - A file that has no proper name until it is whole
 * @fd: open for reading and writing, or -1
 * @temp: its name meanwhile, where a file cannot be without one
 */
struct snapshot_atomic_file {
	int fd;
	char *temp;
};

/**
 * snapshot_atomic_file__open() - start a file
 * @draft: the file
 * @path: any name in the directory that it is for
 *
 * Return: 0, or a negative errno.
 */
int snapshot_atomic_file__open(struct snapshot_atomic_file *draft, const char *path);

/**
 * snapshot_atomic_file__name() - give the file its name, in one step
 * @draft: the file
 * @path: the name
 * @replace: whether to replace a file of that name
 *
 * Return: 0, or a negative errno. After -EEXIST it can be named again.
 */
int snapshot_atomic_file__name(struct snapshot_atomic_file *draft, const char *path, bool replace);

/**
 * snapshot_atomic_file__close() - close the file, and remove it if it has no name
 * @draft: the file
 *
 * Harmless if its fd is -1.
 */
void snapshot_atomic_file__close(struct snapshot_atomic_file *draft);

/**
 * snapshot_path__absolute() - make a path absolute
 * @buf: gets the text
 * @size: the room in @buf
 * @path: need not exist
 *
 * It stays relative if the current directory has no name.
 */
void snapshot_path__absolute(char *buf, size_t size, const char *path);

/**
 * snapshot_path__link() - give a file another name, in one step
 * @existing: a name that it has
 * @path: the new one, which is replaced
 *
 * Return: 0, or a negative errno.
 */
int snapshot_path__link(const char *existing, const char *path);

/**
 * snapshot_path__sweep() - remove what recorders that were killed have left
 * @path: any name in the directory
 */
void snapshot_path__sweep(const char *path);

/**
 * snapshot_path__copy() - copy a whole file, in one step
 * @from: the open file
 * @path: the copy's name, which is replaced
 *
 * Return: 0, or a negative errno.
 */
int snapshot_path__copy(int from, const char *path);

#endif /* __PERF_SNAPSHOT_BASE_ATOMIC_FILE_H */
