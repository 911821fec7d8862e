/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Mapping the overwrite rings of another process. For perf snapshot peek, which has one
 * thread.
 */
#ifndef __PERF_SNAPSHOT_PEEK_RINGS_H
#define __PERF_SNAPSHOT_PEEK_RINGS_H

#include <linux/perf_event.h>

#include "snapshot/ring/ring.h"

/**
 * struct snapshot_peek_event - What fdinfo says of an event
 * @attr: its attr
 * @id: its id
 * @ring_id: that of its ring
 * @ring_size: that ring's size
 * @cpu: or -1
 * @tid: or -1
 * @backward: the ring is written backward
 * @overwrite: and overwrites itself
 * @mapped: this event is the one that was mapped
 * @aux: it has an AUX area
 */
struct snapshot_peek_event {
	struct perf_event_attr attr;
	u64 id, ring_id, ring_size;
	int cpu;
	pid_t tid;
	bool backward, overwrite, mapped, aux;
};

/**
 * struct snapshot_peek_rings - Those rings, and the events that fill them
 * @pid: the process
 * @events: its events
 * @nr_events: how many
 * @rings: their ids are those of fdinfo
 * @clock: theirs
 * @aux: it has AUX areas too
 */
struct snapshot_peek_rings {
	pid_t pid;
	struct snapshot_peek_event *events;
	unsigned int nr_events;
	struct snapshot_rings rings;
	struct snapshot_clock clock;
	bool aux;
};

/*
 * Find and map them. snapshot_peek_rings__close() is due even if this fails. This reports its own
 * errors.
 */
int snapshot_peek_rings__open(struct snapshot_peek_rings *peeked, pid_t pid);

void snapshot_peek_rings__close(struct snapshot_peek_rings *peeked);

#endif /* __PERF_SNAPSHOT_PEEK_RINGS_H */
