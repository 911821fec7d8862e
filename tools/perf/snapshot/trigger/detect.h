/* SPDX-License-Identifier: GPL-2.0 */
/* Turning the records of the triggers' events into hits. Callers hold the trigger thread's lock. */
#ifndef __PERF_SNAPSHOT_TRIGGER_DETECT_H
#define __PERF_SNAPSHOT_TRIGGER_DETECT_H

#include "snapshot/ring/forward-reader.h"
#include "snapshot/events/configure.h"
#include "snapshot/trigger/timer.h"
#include "snapshot/trigger/trigger.h"

/* A trigger went off. */
struct snapshot_hit {
	const struct snapshot_trigger *trigger;
	u32 pid;
	u32 tid;
	u64 time;	/* the time of its sample, or the deadline that was missed */
	union perf_event *sample;	/* the trigger's sample or the BEGIN's; may be NULL */
	u64 began;	/* when the duration began */
	u64 lasted;	/* how long it had lasted by @time */
	u64 status;	/* the signal of a crash, or the status of an exit */
	const char *line;	/* of the kernel's log, or NULL */
};

/**
 * struct snapshot_detector - What reads the triggers' rings
 * @events: the recorder's events
 * @rings: of the triggers that fire on a sample
 * @timed_rings: of duration triggers
 * @reader: of @rings
 * @timed_reader: of @timed_rings
 * @fn: takes each hit
 * @arg: for @fn
 * @sampled: a bit for each trigger of which the last reading found a sample, be it our own
 * @uncounted: hits that were never passed to fn, for want of room
 * @helpers: the processes that descend from the recorder
 * @members: who is recorded
 * @victims: the OOM killer's last victim, for each trigger
 * @timers: one for each duration trigger
 * @nr_timers: how many
 * @overdue: hits that count only if no record was lost
 * @nr_overdue: how many
 * @blind_since: events went unseen, though no ring was full; or 0
 * @blind: the last reading found that some timer had lost track since then; or 0
 * @host_pids: every task has a pid here
 * @self: the recorder's pid
 * @holder: the pid of perf-files, or 0. For the owner to set.
 * @unwinder: the pid of perf-stack, or 0. For the owner to set.
 * @owner: whose hits are ours too, in a watcher. Likewise.
 */
struct snapshot_detector {
	const struct snapshot_events *events;
	struct snapshot_rings rings, timed_rings;
	struct snapshot_forward_reader reader, timed_reader;
	void (*fn)(void *arg, const struct snapshot_hit *hit);
	void *arg;
	u64 sampled;
	u64 uncounted;

	struct hashmap helpers;
	struct snapshot_members members;
	u32 victims[SNAPSHOT_TRIGGERS_MAX];
	struct snapshot_timer *timers;
	unsigned int nr_timers;
	struct snapshot_hit overdue[SNAPSHOT_OVERDUE_MAX];
	unsigned int nr_overdue;
	u64 blind_since, blind;
	bool host_pids;
	pid_t self, holder, unwinder;
	const struct snapshot_owner *owner;
};

/* Set it up, with no rings yet. The caller then sets @detector's fn and arg. */
int snapshot_detector__init(struct snapshot_detector *detector, const struct snapshot_clock *clock,
			    const struct snapshot_events *events, const struct list_head *triggers);

/*
 * Give the duration triggers deadlines in the snapshot @set, unless that is -1, and return the
 * memory that those take. A trigger that gets none is timed as on any kernel.
 */
u64 snapshot_detector__use_kernel(struct snapshot_detector *detector, int set, u64 memory);

/* Get ready for hits, once the events are open. */
int snapshot_detector__start(struct snapshot_detector *detector);

/* The recorded cgroup is a new one. This takes no lock. */
void snapshot_detector__renew_cgroup(struct snapshot_detector *detector);

/* Take a descriptor that was opened later, before it is enabled. This takes no lock. */
int snapshot_detector__bind(const struct snapshot_detector *detector, const struct evsel *evsel,
			    int fd);

void snapshot_detector__exit(struct snapshot_detector *detector);

/*
 * Pass every hit so far to @detector->fn. @now must be read before the call. If @detector->blind
 * is set afterwards, calls that were open have been forgotten.
 */
void snapshot_detector__read(struct snapshot_detector *detector, u64 now);

/* Say when to read again. A BEGIN wakes nobody, so it must be looked for before it can be due. */
u64 snapshot_detector__next_look(const struct snapshot_detector *detector, u64 now);

/* NULL if the trigger is no duration. */
struct snapshot_timer *snapshot_detector__timer(const struct snapshot_detector *detector,
						const struct snapshot_trigger *trigger);

#endif /* __PERF_SNAPSHOT_TRIGGER_DETECT_H */
