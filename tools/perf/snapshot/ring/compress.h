/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Windows that are kept for long: compressed, and shared between snapshots. A window is
 * one thread's at a time, but its shares may be in others.
 */
#ifndef __PERF_SNAPSHOT_RING_COMPRESS_H
#define __PERF_SNAPSHOT_RING_COMPRESS_H

#include "snapshot/ring/window.h"

/* @to has room for @len bytes. Returns how many it got, or @len if they did not get smaller. */
size_t snapshot_compress(void *to, const void *from, size_t len);
bool snapshot_decompress(void *to, size_t len, const void *from, size_t size);

/*
 * Compress a window's records, and free its buffer. What does not get smaller is stored as it is,
 * with size equal to len.
 */
int snapshot_window__compress(struct snapshot_window *window);

size_t snapshot_window__compressed_size(const struct snapshot_window *window);

/* Make another window on the same compressed records. */
struct snapshot_window *snapshot_window__share(const struct snapshot_window *window);

/*
 * Make a window's records readable. Each call needs a snapshot_window__unload(). Both are harmless
 * on a window that is not compressed.
 */
int snapshot_window__load(struct snapshot_window *window);

void snapshot_window__unload(struct snapshot_window *window);

#endif /* __PERF_SNAPSHOT_RING_COMPRESS_H */
