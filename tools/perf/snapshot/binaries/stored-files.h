/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What goes to the store of a binary, its debug file and a JIT's map, and finding it there again.
 * Any thread may call these.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_STORED_FILES_H
#define __PERF_SNAPSHOT_BINARIES_STORED_FILES_H

#include "snapshot/binaries/binary.h"

/*
 * Store @parts of a binary, with the symbols of its debug file if it has none. That is opened here
 * if need be. Returns -EFBIG if it does not fit.
 */
int snapshot_stored__add_binary(const struct snapshot_binary *binary, struct snapshot_image *debug,
				const char *name, unsigned int parts);

/* Of a map that is too large, the newest lines are kept. */
void snapshot_stored__add_map(u64 serial, const struct snapshot_image *map);

/* Each gives an image that need not exist. */
struct snapshot_image snapshot_stored__binary(const struct build_id *id);
struct snapshot_image snapshot_stored__debug_file(const struct build_id *id);
struct snapshot_image snapshot_stored__map(u64 serial);

#endif /* __PERF_SNAPSHOT_BINARIES_STORED_FILES_H */
