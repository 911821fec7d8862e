/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading a group of forward rings as one stream, in order of time. The rings' owner
 * must let only one thread read at a time.
 */
#ifndef __PERF_SNAPSHOT_RING_FORWARD_READER_H
#define __PERF_SNAPSHOT_RING_FORWARD_READER_H

#include "snapshot/ring/ring.h"

/**
 * struct snapshot_forward_reader - Who gets the records, and what was lost
 * @time: gives a record's time, and must not change it
 * @record: takes a record, which is valid only during the call
 * @arg: for both
 * @lost: set by a reading if the kernel may have dropped records
 * @lost_since: none of those is older than this
 * @previous: the time of the last record that was read
 */
struct snapshot_forward_reader {
	u64 (*time)(void *arg, union perf_event *event);
	void (*record)(void *arg, union perf_event *event, u64 time);
	void *arg;

	bool lost;
	u64 lost_since;

	u64 previous;
};

/* Deliver at least every record that was published before the call. */
int snapshot_rings__read_forward(struct snapshot_rings *rings,
				 struct snapshot_forward_reader *reader);

bool snapshot_rings__empty(const struct snapshot_rings *rings);

#endif /* __PERF_SNAPSHOT_RING_FORWARD_READER_H */
