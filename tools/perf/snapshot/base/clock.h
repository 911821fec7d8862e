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

/**
 * struct snapshot_clock - The events' clock
 * @use_clockid: if not, perf's own, which no system call reads
 * @id: that clock, or one that runs at its rate
 * @offset: what to add to a reading; accessed atomically
 */
struct snapshot_clock {
	bool use_clockid;
	clockid_t id;
	s64 offset;
};

/**
 * snapshot_clock__init() - choose the clock, and measure its offset
 * @clock: the events' clock
 * @use_clockid: false for perf's own
 * @id: the clock, if it is not that
 */
void snapshot_clock__init(struct snapshot_clock *clock, bool use_clockid, clockid_t id);

/**
 * snapshot_clock__sync() - measure the offset again
 * @clock: the events' clock
 *
 * Find how far the events' clock is from the one that we can read. It is off by a
 * constant in a time namespace, and perf's own clock also drifts.
 */
void snapshot_clock__sync(struct snapshot_clock *clock);

/**
 * snapshot_clock__now() - read the clock
 * @clock: the events' clock
 *
 * Return: The time that an event would be stamped with.
 */
u64 snapshot_clock__now(const struct snapshot_clock *clock);

/**
 * snapshot_clock__to_wall() - convert to the time of day
 * @clock: the events' clock
 * @time: in the events' clock
 *
 * Return: Nanoseconds since the epoch.
 */
u64 snapshot_clock__to_wall(const struct snapshot_clock *clock, u64 time);

/**
 * snapshot_clock__dummy() - describe an event that counts nothing, and that anyone may
 *	open
 * @clock: the events' clock
 * @attr: gets it
 */
void snapshot_clock__dummy(const struct snapshot_clock *clock, struct perf_event_attr *attr);

u64 snapshot_timespec_ns(struct timespec time);

/* In nanoseconds; or 0 if there is no such clock. */
u64 snapshot_read_clock(clockid_t id);

#endif /* __PERF_SNAPSHOT_BASE_CLOCK_H */
