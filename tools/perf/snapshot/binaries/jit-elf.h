/* SPDX-License-Identifier: GPL-2.0 */
/* Turning a JIT's perf-PID.map into a file that the build-id cache can hold. */
#ifndef __PERF_SNAPSHOT_BINARIES_JIT_ELF_H
#define __PERF_SNAPSHOT_BINARIES_JIT_ELF_H

#include "snapshot/binaries/jit-symbols.h"

/* Write a map's symbols to the empty file @out: those for the addresses of @lookup, or else all. */
int snapshot_jit_elf__write(const struct snapshot_image *map,
			    const struct snapshot_jit_growth *growth, struct snapshot_lookup lookup,
			    const struct build_id *id, struct snapshot_image *out);

#endif /* __PERF_SNAPSHOT_BINARIES_JIT_ELF_H */
