/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_RING_RING_H
#define __PERF_SNAPSHOT_RING_RING_H

#include <linux/bits.h>
#include <linux/list.h>

#include "snapshot/base/clock.h"
#include "snapshot/ring/window.h"

struct evsel;

#define SNAPSHOT_MARKS		10
#define SNAPSHOT_RING_MAX	BIT(30)

/*
 * A kernel ring. A dummy event owns it and the real events are redirected into
 * it, so it outlives any of them, and they can be moved to another.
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
	int *events;	/* descriptors of those that write to it */
	unsigned int nr_events;

	/* A backward ring, under the capture lock: */
	u64 head, position;	/* data_head when last read, and what it stood for */
	u64 taken;		/* the position up to which a capture has it already */
	u64 spilled;		/* the position up to which the resizer has it */
	struct snapshot_spare *spare;
	struct snapshot_mark {	/* where it stood when, newest first */
		u64 position, time;
	} marks[SNAPSHOT_MARKS];

	/* The resizer's own: */
	struct snapshot_mark rate_mark;	/* what the rate is being measured from */
	unsigned int sized_for;		/* the last round of resizes to have seen it */
	bool replaced;			/* its events have moved to another ring */
};

/* A ring for each CPU, or each thread, that some events are opened on; in each lane. */
struct snapshot_rings {
	struct list_head list;
	unsigned int nr;
	const struct snapshot_clock *clock;
	bool backward;
	size_t size;	/* of the next ring made */
	int poll_fd;	/* readable when some ring has gained a quarter */
};

#define snapshot_rings__for_each(rings, ring) list_for_each_entry(ring, &(rings)->list, node)

int snapshot_rings__init(struct snapshot_rings *rings, const struct snapshot_clock *clock,
			 bool backward);
void snapshot_rings__clear(struct snapshot_rings *rings);
void snapshot_rings__exit(struct snapshot_rings *rings);
void snapshot_rings__woken(struct snapshot_rings *rings);
u64 snapshot_rings__bytes(const struct snapshot_rings *rings);

struct snapshot_ring *snapshot_rings__find(const struct snapshot_rings *rings,
					   const struct snapshot_place *place);
struct snapshot_ring *snapshot_rings__make(const struct snapshot_rings *rings,
					   const struct snapshot_place *place, size_t size);
void snapshot_rings__add(struct snapshot_rings *rings, struct snapshot_ring *ring);
void snapshot_rings__remove(struct snapshot_rings *rings, struct snapshot_ring *ring);
int snapshot_rings__cover(struct snapshot_rings *rings, int lane, const struct evsel *evsel);
int snapshot_rings__attach(struct snapshot_rings *rings, int lane, const struct evsel *evsel);

void snapshot_ring__delete(struct snapshot_ring *ring);
int snapshot_ring__attach(struct snapshot_ring *ring, int fd);
u64 snapshot_ring__head(const struct snapshot_ring *ring);
u64 snapshot_ring__position(struct snapshot_ring *ring, u64 head);
u64 snapshot_ring__written(struct snapshot_ring *ring);
u64 snapshot_ring__mark(struct snapshot_ring *ring, u64 now, u64 *held);

#endif /* __PERF_SNAPSHOT_RING_RING_H */
