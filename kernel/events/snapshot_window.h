/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A window: the copy of one backward ring, taken while the ring is written.
 */
#ifndef _KERNEL_EVENTS_SNAPSHOT_WINDOW_H
#define _KERNEL_EVENTS_SNAPSHOT_WINDOW_H

#include <linux/types.h>

struct perf_buffer;

/* How much of a ring is copied between two looks at its writers. */
#define SNAPSHOT_CHUNK	(32 * 1024UL)

/* A copy keeps this many times as far into its ring as the writers have got. */
#define SNAPSHOT_LEAD	8

/* The share of a ring that may be lost before its own CPU is made to help. */
#define SNAPSHOT_LOSS	128

/**
 * struct snapshot_window - One ring's share of a freeze
 * @data: The copy. Byte N is from ring position @head + N.
 * @capacity: The size of @data.
 * @rb: The ring, with a reference, from the latch until the copy is done.
 * @head: The ring's reserve head at the latch.
 * @paced_from: The same when the copying began.
 * @held: Bytes that the ring held at the latch.
 * @todo: @data is still to be filled below this offset.
 * @size: While copying, where the bytes that may be torn start. Afterwards, where
 *	the last whole record ends.
 * @cut: How many of the @held bytes were lost.
 */
struct snapshot_window {
	void			*data;
	unsigned long		capacity;
	struct perf_buffer	*rb;
	unsigned long		head;
	unsigned long		paced_from;
	unsigned long		held;
	unsigned long		todo;
	unsigned long		size;
	unsigned long		cut;
};

void snapshot_window_latch(struct snapshot_window *win, struct perf_buffer *rb);
bool snapshot_window_settled(const struct snapshot_window *win);
void snapshot_window_start_pace(struct snapshot_window *win);
unsigned long snapshot_window_pace(const struct snapshot_window *win);
bool snapshot_window_threatened(const struct snapshot_window *win);
bool snapshot_window_losing(const struct snapshot_window *win);
void snapshot_window_copy(struct snapshot_window *win);
void snapshot_window_finish(struct snapshot_window *win);
unsigned long snapshot_whole_records(const void *data, unsigned long size);

#endif /* _KERNEL_EVENTS_SNAPSHOT_WINDOW_H */
