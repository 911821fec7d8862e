/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Windows that are kept for long: compressed, and shared between snapshots. A window is
 * one thread's at a time, but its shares may be in others.
 */
#ifndef __PERF_SNAPSHOT_RING_COMPRESS_H
#define __PERF_SNAPSHOT_RING_COMPRESS_H

#include "snapshot/ring/window.h"

/* @to has room for @len bytes. Returns the compressed size, or @len if it is no smaller. */
size_t snapshot_compress(void *to, const void *from, size_t len);
bool snapshot_decompress(void *to, size_t len, const void *from, size_t size);

/* Move a window's records to where they can be shared, and free its buffer. */
int snapshot_window__store(struct snapshot_window *window, bool compress);

size_t snapshot_window__compressed_size(const struct snapshot_window *window);

/* Make another window on the same compressed records. */
struct snapshot_window *snapshot_window__share(const struct snapshot_window *window);

/* Make the records readable until snapshot_window__unload(). Harmless if not compressed. */
int snapshot_window__load(struct snapshot_window *window);

void snapshot_window__unload(struct snapshot_window *window);

#endif /* __PERF_SNAPSHOT_RING_COMPRESS_H */
