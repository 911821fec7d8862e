/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_DETECT_H
#define __PERF_SNAPSHOT_TRIGGER_DETECT_H

#include "snapshot/ring/forward-reader.h"
#include "snapshot/events/configure.h"
#include "snapshot/trigger/timer.h"

struct snapshot_trigger;

/* A trigger went off. */
struct snapshot_hit {
	const struct snapshot_trigger *trigger;
	u32 pid, tid;
	u64 time;
	union perf_event *sample;	/* NULL for a duration trigger */
};

#define SNAPSHOT_OVERDUE_MAX	64

/* Turns the records of the triggers' events into hits. For one thread at a time. */
struct snapshot_detector {
	const struct snapshot_events *events;
	struct snapshot_rings rings, timed_rings;
	struct snapshot_forward_reader reader, timed_reader;
	void (*fn)(void *arg, const struct snapshot_hit *hit);
	void *arg;
	bool sampled;		/* the last reading found a sample, be it a hit or our own */
	u64 uncounted;		/* hits that were never passed to fn, for want of room */

	struct hashmap helpers;	/* the processes that descend from the recorder */
	struct snapshot_timer *timers;
	unsigned int nr_timers;
	struct snapshot_hit overdue[SNAPSHOT_OVERDUE_MAX];
	unsigned int nr_overdue;
	u64 blind_since;	/* events went unseen, though no ring was full; or 0 */
	pid_t self;
};

int snapshot_detector__init(struct snapshot_detector *detector, const struct snapshot_clock *clock,
			    const struct snapshot_events *events, const struct list_head *triggers);
void snapshot_detector__exit(struct snapshot_detector *detector);
void snapshot_detector__read(struct snapshot_detector *detector, u64 now);
u64 snapshot_detector__next_look(const struct snapshot_detector *detector, u64 now);

#endif /* __PERF_SNAPSHOT_TRIGGER_DETECT_H */
