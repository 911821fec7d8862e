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

/**
 * snapshot_window__compress() - compress a window's records, and free its buffer
 * @window: the window
 *
 * What does not get smaller is stored as it is, with size equal to len.
 *
 * Return: 0, or a negative errno.
 */
int snapshot_window__compress(struct snapshot_window *window);

/**
 * snapshot_window__compressed_size() - measure a compressed window
 * @window: the window
 *
 * Return: The memory that it takes.
 */
size_t snapshot_window__compressed_size(const struct snapshot_window *window);

/**
 * snapshot_window__share() - make another window on the same compressed records
 * @window: the window
 *
 * Return: The new one, or NULL if memory ran out.
 */
struct snapshot_window *snapshot_window__share(const struct snapshot_window *window);

/**
 * snapshot_window__load() - make a window's records readable
 * @window: the window
 *
 * Each call needs a snapshot_window__unload(). Both are harmless on a window that is
 * not compressed.
 *
 * Return: 0, or a negative errno.
 */
int snapshot_window__load(struct snapshot_window *window);

/**
 * snapshot_window__unload() - free what snapshot_window__load() made
 * @window: the window
 */
void snapshot_window__unload(struct snapshot_window *window);

#endif /* __PERF_SNAPSHOT_RING_COMPRESS_H */
