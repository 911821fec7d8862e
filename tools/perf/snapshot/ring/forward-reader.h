/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_RING_FORWARD_READER_H
#define __PERF_SNAPSHOT_RING_FORWARD_READER_H

#include "snapshot/ring/ring.h"

struct snapshot_forward_reader {
	/* The time of @event, which must not be changed. */
	u64 (*time)(void *arg, union perf_event *event);
	void (*record)(void *arg, union perf_event *event, u64 time);
	void *arg;

	/* Out: whether the kernel may have dropped records, none older than this. */
	bool lost;
	u64 lost_since;

	u64 previous;	/* the time of the last record of the previous drain */
};

int snapshot_rings__read_forward(struct snapshot_rings *rings,
				 struct snapshot_forward_reader *reader);
bool snapshot_rings__empty(const struct snapshot_rings *rings);

#endif /* __PERF_SNAPSHOT_RING_FORWARD_READER_H */
