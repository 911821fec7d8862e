/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A duration trigger's deadline in the patched kernel, which freezes the rings and takes the
 * late thread's stack whether or not the recorder can run. The main thread sets it up. After
 * that any thread may bind, and the rest is for the holder of the trigger thread's lock.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_KERNEL_TIMER_H
#define __PERF_SNAPSHOT_TRIGGER_KERNEL_TIMER_H

#include <linux/perf_deadline.h>

#include "util/strbuf.h"
#include "snapshot/events/configure.h"
#include "snapshot/trigger/durations.h"

struct snapshot_trigger;

/**
 * struct snapshot_kernel_timer - One deadline
 * @trigger: whose
 * @fd: or -1 if there is none
 * @alone: the events make no samples, and the kernel's word is the only one. Otherwise the
 *	recorder goes on timing them by its finer rules, and the kernel backs it up: it misses
 *	some, and counts only where the recorder has lost track.
 * @attr: as it was created with
 * @scopes: the descriptors that tell it who is recorded
 */
struct snapshot_kernel_timer {
	const struct snapshot_trigger *trigger;
	int fd;
	bool alone;
	struct perf_deadline_attr attr;
	struct strbuf scopes;
};

/**
 * union snapshot_kernel_report - One report
 * @head: the report
 * @room: for its payload too
 */
union snapshot_kernel_report {
	struct perf_deadline_report head;
	u8 room[sizeof(struct perf_deadline_report) + PERF_DEADLINE_MAX_RAW];
};

/**
 * snapshot_kernel_timer__open() - create it, or do without
 * @timer: has its trigger, and no descriptor
 * @events: the recorder's, which are configured
 * @set: the snapshot set, or -1
 * @room: the most memory that it may take
 *
 * Return: How much it does.
 */
u64 snapshot_kernel_timer__open(struct snapshot_kernel_timer *timer,
				const struct snapshot_events *events, int set, u64 room);

/**
 * snapshot_kernel_timer__start() - bind the trigger's events, or else do without
 * @timer: the timer
 * @events: the recorder's, which are open and not yet enabled
 */
void snapshot_kernel_timer__start(struct snapshot_kernel_timer *timer,
				  const struct snapshot_events *events);

/**
 * snapshot_kernel_timer__bind() - bind one more descriptor
 * @timer: the timer
 * @evsel: one of its trigger's events
 * @fd: of that, or of one like it
 *
 * Return: 0, or a negative errno.
 */
int snapshot_kernel_timer__bind(const struct snapshot_kernel_timer *timer,
				const struct evsel *evsel, int fd);

/**
 * snapshot_kernel_timer__renew_cgroup() - take the recorded cgroup from its descriptor again
 * @timer: the timer
 * @events: the recorder's
 */
void snapshot_kernel_timer__renew_cgroup(struct snapshot_kernel_timer *timer,
					 const struct snapshot_events *events);

/**
 * snapshot_kernel_timer__close() - do without it
 * @timer: the timer
 */
void snapshot_kernel_timer__close(struct snapshot_kernel_timer *timer);

/**
 * snapshot_kernel_timer__clear() - have it forget all that is open
 * @timer: the timer
 */
void snapshot_kernel_timer__clear(const struct snapshot_kernel_timer *timer);

/**
 * snapshot_kernel_timer__status() - ask for its counts
 * @timer: the timer
 *
 * Return: Those, or zeroes.
 */
struct perf_deadline_status
snapshot_kernel_timer__status(const struct snapshot_kernel_timer *timer);

/**
 * snapshot_kernel_timer__read() - take the oldest report
 * @timer: the timer
 * @report: gets it
 *
 * Return: Whether there was one.
 */
bool snapshot_kernel_timer__read(const struct snapshot_kernel_timer *timer,
				 union snapshot_kernel_report *report);

/**
 * snapshot_kernel_report__sample() - make the sample that a late BEGIN would have had
 * @report: its report
 * @evsel: its event
 *
 * Return: The sample, to be freed; or NULL if the kernel has kept no payload.
 */
union perf_event *snapshot_kernel_report__sample(const union snapshot_kernel_report *report,
						 struct evsel *evsel);

/**
 * snapshot_kernel_timer__stack() - get a late thread's stack, as a sample of the victim's event
 * @timer: the timer
 * @late: the thread, and the start of its duration
 * @id: of that event
 * @time: that the sample is to have
 * @sample: gets it, if the kernel has that stack
 *
 * Return: When it was taken, or 0.
 */
u64 snapshot_kernel_timer__stack(const struct snapshot_kernel_timer *timer,
				 const struct snapshot_opening *late, u64 id, u64 time,
				 struct strbuf *sample);

#endif /* __PERF_SNAPSHOT_TRIGGER_KERNEL_TIMER_H */
