// SPDX-License-Identifier: GPL-2.0
/*
 * Copy a backward ring while it is being written.
 */

#include <linux/minmax.h>
#include <linux/perf_event.h>
#include <linux/string.h>

#include "internal.h"
#include "snapshot_window.h"

/**
 * DOC: Copying a live ring
 *
 * A writer of a backward ring lowers rb->head, fills the space that it has so
 * reserved and, if it is the outermost writer, publishes ->data_head. With a
 * latched head L and a ring of S bytes, the window is positions [L, L + S).
 * Writers spoil both of its ends. Those in flight at the latch have yet to fill
 * the newest bytes. Later ones overwrite the oldest: once rb->head is H,
 * nothing at or above H + S can be trusted.
 *
 * ::
 *
 *   writer                          copier
 *
 *   STORE rb->head                  LOAD ->data_head, until it has reached L
 *   smp_wmb()            (E)        smp_rmb()            (C)
 *   STORE $data                     LOAD $data
 *   smp_wmb()            (B)        smp_rmb()            (F)
 *   STORE ->data_head               LOAD rb->head
 *
 * B pairs with C, as it does for a reader in user space: if the copier sees
 * ->data_head at or below L, it sees every byte that was reserved above L.
 * User space can write ->data_head, so it is only a way to stop waiting early.
 * A false value can tear records in the forger's own window, and the kernel
 * checks each header there before it follows it. Writers hold the RCU read lock
 * throughout, so a grace period after the latch ends the wait in any case.
 *
 * E pairs with F: if the copier has loaded a byte that a later writer stored,
 * it then sees that writer's reservation, or a still later one, and drops the
 * byte. A nested writer passes an E of its own. The head never moves back, so
 * what is dropped is always the old end of the window.
 *
 * The copy goes from the oldest byte to the newest, the way the writers do.
 * Once it is ahead of them, only a writer faster than memcpy() can cut more.
 */

/**
 * snapshot_window_latch - Fix what a window is to hold
 * @win: A window that holds no ring.
 * @rb: A backward ring. @win takes over the caller's reference.
 *
 * Context: Any, including NMI.
 */
void snapshot_window_latch(struct snapshot_window *win, struct perf_buffer *rb)
{
	win->rb = rb;
	win->head = local_read(&rb->head);
	win->held = perf_data_size(rb);

	/*
	 * The head counts down from 0. Where it can wrap it does not tell whether
	 * the ring is full, and the first unwritten header ends the window.
	 */
	if (BITS_PER_LONG == 64)
		win->held = min(win->held, -win->head);

	win->size = min(win->held, win->capacity);
	win->todo = win->size;
}

/**
 * snapshot_window_settled - Check for the end of the writers in flight at the latch
 * @win: A latched window.
 *
 * Return: true if they have published their records. It may never be true, see
 * "Copying a live ring".
 */
bool snapshot_window_settled(const struct snapshot_window *win)
{
	unsigned long published = READ_ONCE(win->rb->user_page->data_head);

	return (long)(win->head - published) >= 0;
}

static void copy_from_ring(void *dst, struct perf_buffer *rb, unsigned long pos,
			   unsigned long len)
{
	const int shift = PAGE_SHIFT + page_order(rb);

	while (len) {
		unsigned long page = (pos >> shift) & (rb->nr_pages - 1);
		unsigned long offset = pos & ((1UL << shift) - 1);
		unsigned long n = min(len, (1UL << shift) - offset);

		/* Races with the writers; the caller drops what they touched. */
		data_race(memcpy(dst, rb->data_pages[page] + offset, n));
		dst += n;
		pos += n;
		len -= n;
	}
}

/* How many bytes from the latched head on no later writer has reserved. */
static unsigned long window_intact(const struct snapshot_window *win)
{
	unsigned long advance = win->head - local_read(&win->rb->head);
	unsigned long size = perf_data_size(win->rb);

	return size - min(advance, size);
}

/**
 * snapshot_whole_records - Measure the whole records at the start of a buffer
 * @data: Records, 8-byte aligned and not to be trusted.
 * @size: Bytes at @data.
 *
 * Return: the offset of the first record that is incomplete or malformed.
 */
unsigned long snapshot_whole_records(const void *data, unsigned long size)
{
	const struct perf_event_header *header;
	unsigned long end = 0;

	while (size - end >= sizeof(*header)) {
		header = data + end;
		if (!header->size || !IS_ALIGNED(header->size, sizeof(u64)) ||
		    header->size > size - end)
			break;
		end += header->size;
	}

	return end;
}

/**
 * snapshot_window_finish - Find where a window's whole records end, and put its ring
 * @win: A latched window that has nothing left to do.
 */
void snapshot_window_finish(struct snapshot_window *win)
{
	const struct perf_event_header *next;
	unsigned long intact = win->size;

	win->size = snapshot_whole_records(win->data, intact);
	win->cut = win->held - intact;

	/* The writers only took space that had never been used. */
	next = win->data + win->size;
	if (intact - win->size >= sizeof(*next) && !next->size)
		win->cut = 0;

	ring_buffer_put(win->rb);
	win->rb = NULL;
}

/**
 * snapshot_window_copy - Copy the oldest chunk that the window still lacks
 * @win: A latched window that has settled, or was latched a grace period ago.
 *
 * After the last chunk, @win->todo is 0.
 */
void snapshot_window_copy(struct snapshot_window *win)
{
	unsigned long start, intact, end = win->todo;

	start = end - min(end, SNAPSHOT_CHUNK);

	smp_rmb(); /* C, matches B in perf_output_put_handle() */
	copy_from_ring(win->data + start, win->rb, win->head + start, end - start);
	smp_rmb(); /* F, matches E in perf_snapshot_reserved() */
	intact = window_intact(win);

	/* A window has no holes: a torn chunk takes the older ones with it. */
	if (intact < end)
		win->size = intact;

	win->todo = min(start, intact);
}

/* Rings are latched at different times, so their paces are compared from a later one. */
void snapshot_window_start_pace(struct snapshot_window *win)
{
	win->paced_from = local_read(&win->rb->head);
}

/**
 * snapshot_window_pace - Measure how fast a ring is being written
 * @win: A latched window that is not complete.
 *
 * Return: the bytes written since snapshot_window_start_pace(), for each page of the ring.
 */
unsigned long snapshot_window_pace(const struct snapshot_window *win)
{
	unsigned long written = win->paced_from - local_read(&win->rb->head);

	return written / (perf_data_size(win->rb) >> PAGE_SHIFT);
}

/**
 * snapshot_window_threatened - Check whether the writers are close behind the copy
 * @win: A latched window that is not complete.
 *
 * The lead that is wanted grows with what they have written since the latch. So a
 * busy ring is copied at once and whole, and a slow one gets a chunk and then waits.
 *
 * Return: true if its next chunk should not wait for other rings.
 */
bool snapshot_window_threatened(const struct snapshot_window *win)
{
	unsigned long size = perf_data_size(win->rb);

	return (size - win->todo) / SNAPSHOT_LEAD < size - window_intact(win);
}

/**
 * snapshot_window_losing - Check whether the writers have got a good way ahead of the copy
 * @win: A latched window that is not complete.
 *
 * Return: true if they are worth an interrupt.
 */
bool snapshot_window_losing(const struct snapshot_window *win)
{
	unsigned long size = perf_data_size(win->rb);

	return window_intact(win) + size / SNAPSHOT_LOSS < win->todo;
}
