/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CAPTURE_PEEK_RINGS_H
#define __PERF_SNAPSHOT_CAPTURE_PEEK_RINGS_H

#include <linux/perf_event.h>

#include "snapshot/ring/ring.h"

/* What fdinfo says of an event. */
struct snapshot_peek_event {
	struct perf_event_attr attr;
	u64 id, ring_id, ring_size;
	int cpu;
	pid_t tid;
	bool backward, overwrite, mapped, aux;
};

/* The overwrite rings of another process, mapped into this one, and the events that fill them. */
struct snapshot_peek_rings {
	pid_t pid;
	struct snapshot_peek_event *events;
	unsigned int nr_events;
	struct snapshot_rings rings;	/* their ids are those of fdinfo */
	struct snapshot_clock clock;
	bool aux;			/* it has AUX areas too */
};

int snapshot_peek_rings__open(struct snapshot_peek_rings *peeked, pid_t pid);
void snapshot_peek_rings__close(struct snapshot_peek_rings *peeked);

#endif /* __PERF_SNAPSHOT_CAPTURE_PEEK_RINGS_H */
