// SPDX-License-Identifier: GPL-2.0
/* Reading a group of forward rings as one stream, in order of time. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <asm/barrier.h>
#include <linux/kernel.h>
#include <linux/ring_buffer.h>

#include "snapshot/ring/forward-reader.h"

/* More than any record of ours: a mapping with a path of PATH_MAX, and a LOST. */
#define RECORD_ROOM	(5 * 1024)

struct cursor {
	struct snapshot_ring *ring;
	u64 start, tail;
	u64 due, head;	/* data_head at the first and at the second reading */
	u64 time;	/* of the record at tail */
	u64 safe_time;	/* of the last record that left room for any other */
};

static union perf_event *record_at(const struct cursor *cursor, void *scratch)
{
	const struct snapshot_ring *ring = cursor->ring;
	size_t offset = cursor->tail & (ring->size - 1), to_edge = ring->size - offset;
	union perf_event *event = (void *)ring->data + offset;

	if (event->header.size <= to_edge)
		return event;

	memcpy(scratch, event, to_edge);
	memcpy(scratch + to_edge, ring->data, event->header.size - to_edge);
	return scratch;
}

static bool had_room(const struct cursor *cursor, u64 head)
{
	/* A 32-bit kernel's counters wrap, and no ring is as large as 4 GiB. */
	return (u32)(head - cursor->start) + RECORD_ROOM <= cursor->ring->size;
}

static void note_loss(struct snapshot_forward_reader *reader, u64 since)
{
	reader->lost_since = reader->lost ? min(reader->lost_since, since) : since;
	reader->lost = true;
}

/*
 * A LOST record is written only along with the next record, which may be long
 * in coming. So a ring that was nearly full counts as having overflowed.
 */
static void finish(struct cursor *cursor, struct snapshot_forward_reader *reader, void *scratch)
{
	u64 head;

	ring_buffer_write_tail(cursor->ring->page, cursor->tail);
	/* Look at the head only once writers can see the room that was made. */
	smp_mb();
	head = snapshot_ring__head(cursor->ring);
	if (had_room(cursor, head))
		return;

	/* If we were held up, it has filled since. What came first is not lost, only unread. */
	while ((u32)(head - cursor->tail)) {
		union perf_event *event = record_at(cursor, scratch);

		cursor->tail += event->header.size;
		if (!had_room(cursor, cursor->tail))
			break;
		cursor->safe_time = reader->time(reader->arg, event);
	}
	note_loss(reader, cursor->safe_time);
}

static void merge(struct cursor *cursors, unsigned int nr, unsigned int nr_due,
		  struct snapshot_forward_reader *reader)
{
	/* A record that wraps is joined here, and its size is a 16-bit field. */
	u64 scratch[UINT16_MAX / sizeof(u64) + 1];

	for (unsigned int i = 0; i < nr; i++)
		cursors[i].time = reader->time(reader->arg, record_at(&cursors[i], scratch));

	while (nr_due) {
		struct cursor *first = cursors;
		union perf_event *event;

		for (unsigned int i = 1; i < nr; i++) {
			if (cursors[i].time < first->time)
				first = &cursors[i];
		}

		event = record_at(first, scratch);
		first->tail += event->header.size;
		if (!(first->head >> 32))
			first->tail = (u32)first->tail;	/* as a 32-bit kernel counts */
		nr_due -= first->tail == first->due;
		if (had_room(first, first->tail))
			first->safe_time = first->time;
		reader->previous = first->time;
		reader->record(reader->arg, event, first->time);

		if (first->tail != first->head) {
			first->time = reader->time(reader->arg, record_at(first, scratch));
		} else {
			finish(first, reader, scratch);
			*first = cursors[--nr];
		}
	}
	while (nr)
		finish(&cursors[--nr], reader, scratch);
}

/*
 * Deliver at least every record that was published before the call.
 *
 * The heads cannot all be read at one instant, so one pass could find a child's
 * first record and miss its FORK on another CPU. The heads are therefore read
 * twice. Whatever caused a record of the first reading is in the second, and the
 * merge stops as soon as the first reading is used up.
 */
int snapshot_rings__read_forward(struct snapshot_rings *rings,
				 struct snapshot_forward_reader *reader)
{
	unsigned int nr = 0, nr_due = 0;
	struct snapshot_ring *ring;
	struct cursor *cursors;

	reader->lost = false;
	if (snapshot_rings__empty(rings))
		return 0;

	cursors = calloc(rings->nr, sizeof(*cursors));
	if (!cursors)
		return -ENOMEM;

	snapshot_rings__for_each(rings, ring) {
		cursors[nr++] = (struct cursor){
			.ring = ring,
			.start = ring->page->data_tail,
			.tail = ring->page->data_tail,
			.due = snapshot_ring__head(ring),
			.safe_time = reader->previous,
		};
	}
	for (unsigned int i = 0; i < nr;) {
		cursors[i].head = snapshot_ring__head(cursors[i].ring);
		if (cursors[i].head == cursors[i].tail) {
			cursors[i] = cursors[--nr];
			continue;
		}
		nr_due += cursors[i].due != cursors[i].tail;
		i++;
	}
	merge(cursors, nr, nr_due, reader);
	free(cursors);
	return 0;
}

bool snapshot_rings__empty(const struct snapshot_rings *rings)
{
	const struct snapshot_ring *ring;

	snapshot_rings__for_each(rings, ring) {
		if (snapshot_ring__head(ring) != READ_ONCE(ring->page->data_tail))
			return false;
	}
	return true;
}
