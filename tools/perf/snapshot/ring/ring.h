/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's rings. A dummy event owns each, and the real events are redirected into
 * it. So a ring outlives them, and they can be moved to another. Nothing here locks: a
 * list of rings is guarded by its owner's lock.
 */
#ifndef __PERF_SNAPSHOT_RING_RING_H
#define __PERF_SNAPSHOT_RING_RING_H

#include <linux/bits.h>
#include <linux/list.h>

#include "snapshot/base/clock.h"
#include "snapshot/ring/window.h"

struct evsel;

#define SNAPSHOT_MARKS		10
#define SNAPSHOT_RING_MAX	BIT(30)

/**
 * struct snapshot_ring - One ring. The fields up to @born never change
 * @node: in a struct snapshot_rings
 * @place: whose records it gets
 * @fd: the dummy event
 * @id: that event's
 * @page: the control page
 * @data: the records
 * @size: of @data, in bytes
 * @born: when it was made
 * @events: the descriptors that write to it. Guarded by the capture's moving lock.
 * @nr_events: how many
 * @head: data_head when it was last read. From here to @marks, for a backward ring and
 *	under the capture's lock.
 * @position: @head as a count of the bytes ever written
 * @taken: the position up to which a capture has it already
 * @spilled: the position up to which the resizer has it
 * @spilled_time: the time of the record before @spilled, or 0
 * @to_spill: the spill's next copy is to take it
 * @rate_checked: the position at which its rate was last held against a budget
 * @spare: a buffer for its next window
 * @marks: recent positions with their times, newest first
 * @rate_mark: what its rate is being measured from. For the resizer only.
 * @sized_for: the last round of resizes to have seen it. For the resizer only.
 * @replaced: its events have moved to another. The resizer sets it, under the capture's
 *	lock.
 */
struct snapshot_ring {
	struct list_head node;
	struct snapshot_place place;
	int fd;
	u64 id;
	struct perf_event_mmap_page *page;
	char *data;
	size_t size;
	u64 born;
	int *events;
	unsigned int nr_events;

	u64 head, position;
	u64 taken;
	u64 spilled, spilled_time;
	bool to_spill;
	u64 rate_checked;
	struct snapshot_spare *spare;
	struct snapshot_mark {
		u64 position, time;
	} marks[SNAPSHOT_MARKS];

	struct snapshot_mark rate_mark;
	unsigned int sized_for;
	bool replaced;
};

/* A ring for each CPU or thread that some events are opened on, in each group. */
struct snapshot_rings {
	struct list_head list;			/* the rings, oldest first */
	unsigned int nr;
	const struct snapshot_clock *clock;	/* the clock of the rings' events */
	bool backward;				/* they overwrite themselves */
	size_t size;				/* of the next ring made */
	int poll_fd;				/* readable when some ring has gained a quarter */
	int region;				/* where new rings are to be, or 0 */
};

#define snapshot_rings__for_each(rings, ring) list_for_each_entry(ring, &(rings)->list, node)

int snapshot_rings__init(struct snapshot_rings *rings, const struct snapshot_clock *clock,
			 bool backward);
void snapshot_rings__clear(struct snapshot_rings *rings);
void snapshot_rings__exit(struct snapshot_rings *rings);

/* Make poll_fd unreadable again. */
void snapshot_rings__woken(struct snapshot_rings *rings);

u64 snapshot_rings__bytes(const struct snapshot_rings *rings);

/* The newest ring of a place, or NULL. */
struct snapshot_ring *snapshot_rings__find(const struct snapshot_rings *rings,
					   const struct snapshot_place *place);

/* The ring with that id, or NULL. */
struct snapshot_ring *snapshot_rings__find_by_id(const struct snapshot_rings *rings, u64 id);

/* Make a ring, but do not add it. @size is a power of two of pages, or 0. Failure sets errno. */
struct snapshot_ring *snapshot_rings__make(const struct snapshot_rings *rings,
					   const struct snapshot_place *place, size_t size);

/* @rings takes ownership of @ring. */
void snapshot_rings__add(struct snapshot_rings *rings, struct snapshot_ring *ring);

/* The caller takes ownership of @ring. */
void snapshot_rings__remove(struct snapshot_rings *rings, struct snapshot_ring *ring);

/* Make the missing rings that an event will need. A thread that is gone gets none. */
int snapshot_rings__cover(struct snapshot_rings *rings, int group, const struct evsel *evsel);

/* Redirect each descriptor of an open event to its ring. */
int snapshot_rings__attach(struct snapshot_rings *rings, int group, const struct evsel *evsel);

/* Only for a ring that no struct snapshot_rings owns. */
void snapshot_ring__delete(struct snapshot_ring *ring);

/* @fd stays the caller's. */
int snapshot_ring__attach(struct snapshot_ring *ring, int fd);

/*
 * Map a ring anew, from the first event that is attached to it. What it holds is lost, so its
 * events must not have run yet. After an error it can only be deleted.
 */
int snapshot_rings__hand_over(const struct snapshot_rings *rings, struct snapshot_ring *ring);

/* Read data_head, before any record is read. */
u64 snapshot_ring__head(const struct snapshot_ring *ring);

/*
 * Return the bytes ever written to a backward ring when its data_head was @head. data_head counts
 * down from zero in the kernel's unsigned long, so on a 32-bit kernel it is only known relative to
 * a recent reading.
 */
u64 snapshot_ring__position(struct snapshot_ring *ring, u64 head);

u64 snapshot_ring__written(struct snapshot_ring *ring);

/*
 * Note where a backward ring stands, and return a time before which it holds no record. If it has
 * wrapped, @held is lowered to about how much time it holds. The ring's contents are not touched.
 */
u64 snapshot_ring__mark(struct snapshot_ring *ring, u64 now, u64 *held);

#endif /* __PERF_SNAPSHOT_RING_RING_H */
