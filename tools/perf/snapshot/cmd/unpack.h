/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the snapshot in a pack, without unpacking that. */
#ifndef __PERF_SNAPSHOT_CMD_UNPACK_H
#define __PERF_SNAPSHOT_CMD_UNPACK_H

#include <stdbool.h>

#include "snapshot/base/fd-path.h"

/* The directory that a pack unpacks to. */
#define SNAPSHOT_PACK_TOP	"perf-snapshot"

/* By its first bytes, so any file of gzip's passes. */
bool snapshot_is_pack(const char *path);

/* Returns a file in memory, or an error that has been reported. */
int snapshot_unpack(const char *path);

#endif /* __PERF_SNAPSHOT_CMD_UNPACK_H */
