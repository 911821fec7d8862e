/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turning a JIT's perf-PID.map into a file that the build-id cache can hold.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_JIT_ELF_H
#define __PERF_SNAPSHOT_BINARIES_JIT_ELF_H

#include <stdio.h>
#include <linux/types.h>

struct build_id;

/**
 * snapshot_jit_elf__write() - write a map's symbols as an ELF file
 * @map_fd: the map
 * @size: how much of it to read
 * @addresses: a file of those whose symbols are needed, as u64 and in order; or -1 for all
 * @id: the build id to give it
 * @out: gets the file
 *
 * Return: 0, or a negative errno.
 */
int snapshot_jit_elf__write(int map_fd, u64 size, int addresses, const struct build_id *id,
			    FILE *out);

#endif /* __PERF_SNAPSHOT_BINARIES_JIT_ELF_H */
