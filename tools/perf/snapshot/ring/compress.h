/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_RING_COMPRESS_H
#define __PERF_SNAPSHOT_RING_COMPRESS_H

#include "snapshot/ring/window.h"

/* Windows that are kept for long, compressed, and shared between snapshots. */

int snapshot_window__compress(struct snapshot_window *window);
size_t snapshot_window__compressed_size(const struct snapshot_window *window);
struct snapshot_window *snapshot_window__share(const struct snapshot_window *window);

/* Bracket each look at the records of a window that may be compressed. */
int snapshot_window__load(struct snapshot_window *window);
void snapshot_window__unload(struct snapshot_window *window);

#endif /* __PERF_SNAPSHOT_RING_COMPRESS_H */
