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
 * @size: of those
 * @born: when it was made
 * @events: the descriptors that write to it. Guarded by the capture's moving lock.
 * @nr_events: how many
 * @head: data_head when it was last read. From here to @marks, for a backward ring and
 *	under the capture's lock.
 * @position: what that stood for
 * @taken: the position up to which a capture has it already
 * @spilled: the position up to which the resizer has it
 * @rate_checked: the position at which its rate was last held against a budget
 * @spare: a buffer for its next window
 * @marks: where it stood when, newest first
 * @rate_mark: what its rate is being measured from. For the resizer only.
 * @sized_for: the last round of resizes to have seen it. Likewise.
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
	u64 spilled, rate_checked;
	struct snapshot_spare *spare;
	struct snapshot_mark {
		u64 position, time;
	} marks[SNAPSHOT_MARKS];

	struct snapshot_mark rate_mark;
	unsigned int sized_for;
	bool replaced;
};

/**
 * struct snapshot_rings - A ring for each CPU or thread that some events are opened on,
 *	in each group
 * @list: the rings, oldest first
 * @nr: how many
 * @clock: their events'
 * @backward: they overwrite themselves
 * @size: of the next ring made
 * @poll_fd: readable when some ring has gained a quarter
 */
struct snapshot_rings {
	struct list_head list;
	unsigned int nr;
	const struct snapshot_clock *clock;
	bool backward;
	size_t size;
	int poll_fd;
};

#define snapshot_rings__for_each(rings, ring) list_for_each_entry(ring, &(rings)->list, node)

/**
 * snapshot_rings__init() - make an empty group
 * @rings: the group
 * @clock: the events' clock
 * @backward: whether its rings are to overwrite themselves
 *
 * Return: 0, or a negative errno.
 */
int snapshot_rings__init(struct snapshot_rings *rings, const struct snapshot_clock *clock,
			 bool backward);

/**
 * snapshot_rings__clear() - delete all rings of a group
 * @rings: the group
 */
void snapshot_rings__clear(struct snapshot_rings *rings);

/**
 * snapshot_rings__exit() - delete a group
 * @rings: the group
 *
 * Harmless on one that is all zeroes.
 */
void snapshot_rings__exit(struct snapshot_rings *rings);

/**
 * snapshot_rings__woken() - make poll_fd unreadable again
 * @rings: the group
 */
void snapshot_rings__woken(struct snapshot_rings *rings);

/**
 * snapshot_rings__bytes() - add up the rings' sizes
 * @rings: the group
 *
 * Return: The sum.
 */
u64 snapshot_rings__bytes(const struct snapshot_rings *rings);

/**
 * snapshot_rings__find() - look for the ring of a place
 * @rings: the group
 * @place: the CPU or thread, and the ring group
 *
 * Return: The newest, or NULL.
 */
struct snapshot_ring *snapshot_rings__find(const struct snapshot_rings *rings,
					   const struct snapshot_place *place);

/**
 * snapshot_rings__make() - make a ring like those of a group, without adding it
 * @rings: the group
 * @place: the CPU or thread, and the ring group
 * @size: a power of two of pages, or 0
 *
 * Return: The ring, or NULL with errno set.
 */
struct snapshot_ring *snapshot_rings__make(const struct snapshot_rings *rings,
					   const struct snapshot_place *place, size_t size);

/**
 * snapshot_rings__add() - add a ring to a group, which then owns it
 * @rings: the group
 * @ring: the ring
 */
void snapshot_rings__add(struct snapshot_rings *rings, struct snapshot_ring *ring);

/**
 * snapshot_rings__remove() - take a ring out of a group, and hand it to the caller
 * @rings: the group
 * @ring: the ring
 */
void snapshot_rings__remove(struct snapshot_rings *rings, struct snapshot_ring *ring);

/**
 * snapshot_rings__cover() - make the rings that an event will need
 * @rings: the group
 * @group: its ring group
 * @evsel: the event
 *
 * Those that exist are kept. A thread that is gone gets none.
 *
 * Return: 0, or a negative errno.
 */
int snapshot_rings__cover(struct snapshot_rings *rings, int group, const struct evsel *evsel);

/**
 * snapshot_rings__attach() - redirect each descriptor of an open event to its ring
 * @rings: the group
 * @group: its ring group
 * @evsel: the event
 *
 * Return: 0, or a negative errno.
 */
int snapshot_rings__attach(struct snapshot_rings *rings, int group, const struct evsel *evsel);

/**
 * snapshot_ring__delete() - unmap and free a ring that is in no group
 * @ring: the ring
 */
void snapshot_ring__delete(struct snapshot_ring *ring);

/**
 * snapshot_ring__attach() - redirect one event to a ring
 * @ring: the ring
 * @fd: the event, which stays the caller's
 *
 * Return: 0, or a negative errno.
 */
int snapshot_ring__attach(struct snapshot_ring *ring, int fd);

/**
 * snapshot_rings__hand_over() - map a ring anew, from the first event that is attached to it
 * @rings: the group
 * @ring: the ring. What it holds is lost, so its events must not have run yet.
 *
 * Return: 0, or a negative errno, after which the ring can only be deleted.
 */
int snapshot_rings__hand_over(const struct snapshot_rings *rings, struct snapshot_ring *ring);

/**
 * snapshot_ring__head() - read data_head, before any record is read
 * @ring: the ring
 *
 * Return: Its value.
 */
u64 snapshot_ring__head(const struct snapshot_ring *ring);

/**
 * snapshot_ring__position() - convert a reading of a backward ring's data_head
 * @ring: the ring
 * @head: the reading
 *
 * The bytes ever written to a backward ring when its data_head was @head. That counts
 * down from zero in the kernel's unsigned long, so on a 32-bit kernel it is only known
 * relative to a recent reading.
 *
 * Return: The position.
 */
u64 snapshot_ring__position(struct snapshot_ring *ring, u64 head);

/**
 * snapshot_ring__written() - read where a backward ring stands
 * @ring: the ring
 *
 * Return: Its position.
 */
u64 snapshot_ring__written(struct snapshot_ring *ring);

/**
 * snapshot_ring__mark() - note where a backward ring stands
 * @ring: the ring
 * @now: the time, in the events' clock
 * @held: lowered to about how much time it holds, if it has wrapped
 *
 * The ring's contents are not touched.
 *
 * Return: A time before which it holds no record.
 */
u64 snapshot_ring__mark(struct snapshot_ring *ring, u64 now, u64 *held);

#endif /* __PERF_SNAPSHOT_RING_RING_H */
