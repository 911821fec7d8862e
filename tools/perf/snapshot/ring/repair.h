/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Repairing a record whose header was overwritten in the ring. Stable kernels such as 5.10 and 6.1
 * write a stack sample of a task that has no mm 8 bytes longer than they have reserved. In a
 * backward ring, what follows a record is the header of the one before. There is no state.
 */
#ifndef __PERF_SNAPSHOT_RING_REPAIR_H
#define __PERF_SNAPSHOT_RING_REPAIR_H

#include <stdbool.h>
#include <perf/event.h>

struct evlist;

/* The record type in a window of bytes that could not be parsed. It goes into no file. */
#define SNAPSHOT_RECORD_UNPARSED	0

static inline bool snapshot_header__is_sound(struct perf_event_header header)
{
	return header.type && header.type < PERF_RECORD_USER_TYPE_START && header.size &&
	       !(header.size % sizeof(__u64));
}

/* What is written over a header is the sample's last field: a zero, or the id of a cgroup. */
static inline bool snapshot_header__is_lost(struct perf_event_header header)
{
	return !header.size;
}

/*
 * Give a record a header again. @event is a copy of @len bytes of the ring from there on. Returns
 * whether its end was found. A sample is restored whole. Any other record becomes
 * SNAPSHOT_RECORD_UNPARSED.
 */
bool snapshot_record__repair(union perf_event *event, size_t len, struct evlist *evlist);

#endif /* __PERF_SNAPSHOT_RING_REPAIR_H */
