/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_BINARIES_JIT_ELF_H
#define __PERF_SNAPSHOT_BINARIES_JIT_ELF_H

#include <stdio.h>
#include <linux/types.h>

struct build_id;

/* Write to @out an ELF file with the symbols in the first @size bytes of a perf-PID.map. */
int snapshot_jit_elf__write(int map_fd, u64 size, const struct build_id *id, FILE *out);

#endif /* __PERF_SNAPSHOT_BINARIES_JIT_ELF_H */
