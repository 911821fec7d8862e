/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The clock that the events are stamped with. The main thread sets it up and keeps it
 * in step, and any thread may read it.
 */
#ifndef __PERF_SNAPSHOT_BASE_CLOCK_H
#define __PERF_SNAPSHOT_BASE_CLOCK_H

#include <stdbool.h>
#include <time.h>
#include <linux/types.h>

struct perf_event_attr;

/* The events' clock. */
struct snapshot_clock {
	bool use_clockid;	/* false for perf's own clock, which no system call reads */
	clockid_t id;		/* the events' clock, or one that runs at its rate */
	s64 offset;		/* what to add to a reading; accessed atomically */
};

/* Without @use_clockid it is perf's own clock. */
void snapshot_clock__init(struct snapshot_clock *clock, bool use_clockid, clockid_t id);

/* Measure @offset again: a time namespace shifts the readable clock, and perf's own drifts. */
void snapshot_clock__sync(struct snapshot_clock *clock);

/* The time that an event would be stamped with. */
u64 snapshot_clock__now(const struct snapshot_clock *clock);

/* Returns nanoseconds since the epoch. */
u64 snapshot_clock__to_wall(const struct snapshot_clock *clock, u64 time);

/* Describe an event that counts nothing, and that anyone may open. */
void snapshot_clock__dummy(const struct snapshot_clock *clock, struct perf_event_attr *attr);

u64 snapshot_timespec_ns(struct timespec time);

/* In nanoseconds; or 0 if there is no such clock. */
u64 snapshot_read_clock(clockid_t id);

#endif /* __PERF_SNAPSHOT_BASE_CLOCK_H */
