/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copying a file's unwind tables to memory, where reading them cannot hang. For the holder.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_UNWIND_TABLES_H
#define __PERF_SNAPSHOT_BINARIES_UNWIND_TABLES_H

#include <linux/types.h>

/**
 * snapshot_unwind_tables__copy() - make a file that has only those, and the headers
 * @fd: the file, which is not trusted
 * @room: the most bytes to copy
 *
 * Each byte is at its own offset, and the rest is holes.
 *
 * Return: A memfd, or -1.
 */
int snapshot_unwind_tables__copy(int fd, u64 room);

#endif /* __PERF_SNAPSHOT_BINARIES_UNWIND_TABLES_H */
