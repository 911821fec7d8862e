/* SPDX-License-Identifier: GPL-2.0 */
/* Mapping the overwrite rings of another process. For perf snapshot peek, which has one thread. */
#ifndef __PERF_SNAPSHOT_PEEK_RINGS_H
#define __PERF_SNAPSHOT_PEEK_RINGS_H

#include <linux/perf_event.h>

#include "snapshot/ring/ring.h"

/* What fdinfo says of an event. */
struct snapshot_peek_event {
	struct perf_event_attr attr;
	u64 id;
	u64 ring_id;
	u64 ring_size;
	int cpu;	/* or -1 */
	pid_t tid;	/* or -1 */
	bool backward;	/* the ring is written backward */
	bool overwrite;	/* and overwrites itself */
	bool mapped;	/* this event is the one that was mapped */
	bool aux;	/* it has an AUX area */
};

/* Another process's rings, and the events that fill them. */
struct snapshot_peek_rings {
	pid_t pid;
	struct snapshot_peek_event *events;
	unsigned int nr_events;
	struct snapshot_rings rings;	/* their ids are those of fdinfo */
	struct snapshot_clock clock;	/* the clock of the events */
	bool aux;			/* it has AUX areas too */
};

/*
 * Find and map the rings of @pid. snapshot_peek_rings__close() is due even if this fails. This
 * reports its own errors.
 */
int snapshot_peek_rings__open(struct snapshot_peek_rings *peeked, pid_t pid);

void snapshot_peek_rings__close(struct snapshot_peek_rings *peeked);

#endif /* __PERF_SNAPSHOT_PEEK_RINGS_H */
