/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_BASE_CLOCK_H
#define __PERF_SNAPSHOT_BASE_CLOCK_H

#include <stdbool.h>
#include <time.h>
#include <linux/types.h>

struct perf_event_attr;

/* The clock that the events are stamped with, readable from any thread. */
struct snapshot_clock {
	bool use_clockid;	/* if not, perf's own, which no system call reads */
	clockid_t id;		/* that clock, or one that runs at its rate */
	s64 offset;
};

void snapshot_clock__init(struct snapshot_clock *clock, bool use_clockid, clockid_t id);
void snapshot_clock__sync(struct snapshot_clock *clock);
u64 snapshot_clock__now(const struct snapshot_clock *clock);
u64 snapshot_clock__to_wall(const struct snapshot_clock *clock, u64 time);
void snapshot_clock__dummy(const struct snapshot_clock *clock, struct perf_event_attr *attr);

#endif /* __PERF_SNAPSHOT_BASE_CLOCK_H */
