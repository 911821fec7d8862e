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

struct snapshot_kernel_timer {
	const struct snapshot_trigger *trigger;
	int fd;					/* or -1 if there is none */
	/*
	 * The events make no samples, and the kernel's word is the only one. Otherwise the
	 * recorder goes on timing them by its finer rules, and the kernel backs it up: it misses
	 * some, and counts only where the recorder has lost track.
	 */
	bool alone;
	struct perf_deadline_attr attr;		/* what @fd was created with */
	struct strbuf scopes;			/* the descriptors that tell it who is recorded */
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

/* Create the deadline in the snapshot @set if possible. Returns the memory that it takes. */
u64 snapshot_kernel_timer__open(struct snapshot_kernel_timer *timer,
				const struct snapshot_events *events, int set, u64 room);

/* Bind the trigger's events, which must be open but disabled. Failure closes the deadline. */
void snapshot_kernel_timer__start(struct snapshot_kernel_timer *timer,
				  const struct snapshot_events *events);

int snapshot_kernel_timer__bind(const struct snapshot_kernel_timer *timer,
				const struct evsel *evsel, int fd);

/* Take the recorded cgroup from its descriptor again. */
void snapshot_kernel_timer__renew_cgroup(struct snapshot_kernel_timer *timer,
					 const struct snapshot_events *events);

void snapshot_kernel_timer__close(struct snapshot_kernel_timer *timer);
void snapshot_kernel_timer__clear(const struct snapshot_kernel_timer *timer);

struct perf_deadline_status
snapshot_kernel_timer__status(const struct snapshot_kernel_timer *timer);

/* Take the oldest report, if there is one. */
bool snapshot_kernel_timer__read(const struct snapshot_kernel_timer *timer,
				 union snapshot_kernel_report *report);

/*
 * The sample that a late BEGIN would have had, to be freed; or NULL if the kernel has kept no
 * payload.
 */
union perf_event *snapshot_kernel_report__sample(const union snapshot_kernel_report *report,
						 struct evsel *evsel);

/*
 * If the kernel has a late thread's stack, make it a @sample of the victim's event with @id and
 * @time, and return when it was taken. Otherwise return 0.
 */
u64 snapshot_kernel_timer__stack(const struct snapshot_kernel_timer *timer,
				 const struct snapshot_opening *late, u64 id, u64 time,
				 struct strbuf *sample);

#endif /* __PERF_SNAPSHOT_TRIGGER_KERNEL_TIMER_H */
