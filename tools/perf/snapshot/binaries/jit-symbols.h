/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the names of a few addresses in a JIT's map, a piece of it at a time. */
#ifndef __PERF_SNAPSHOT_BINARIES_JIT_SYMBOLS_H
#define __PERF_SNAPSHOT_BINARIES_JIT_SYMBOLS_H

#include "snapshot/elf/symbols.h"

#define SNAPSHOT_JIT_SIZES	32

/**
 * struct snapshot_jit_growth - When a map had which size, which tells when a line was added
 * @nr: how many there are of @sizes
 * @sizes: rising, each with the last time at which it was seen, by rdclock()
 */
struct snapshot_jit_growth {
	unsigned int nr;
	struct snapshot_jit_size {
		u64 size, time;
	} sizes[SNAPSHOT_JIT_SIZES];
};

void snapshot_jit_growth__add(struct snapshot_jit_growth *growth, u64 size, u64 time);

/*
 * Search a perf-PID.map. Where code was replaced, the later line holds. But an address that was
 * sampled before it was given to other code gets no name.
 */
int snapshot_jit_map__lookup(const struct snapshot_image *map,
			     const struct snapshot_jit_growth *growth,
			     struct snapshot_lookup *lookup);

#endif /* __PERF_SNAPSHOT_BINARIES_JIT_SYMBOLS_H */
