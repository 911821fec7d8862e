/* SPDX-License-Identifier: GPL-2.0 */
/* From the samples of a duration trigger to its deadlines. For the trigger thread only. */
#ifndef __PERF_SNAPSHOT_TRIGGER_TIMER_H
#define __PERF_SNAPSHOT_TRIGGER_TIMER_H

#include "snapshot/trigger/calls.h"
#include "snapshot/trigger/deadline.h"
#include "snapshot/trigger/kernel-timer.h"
#include "snapshot/trigger/members.h"
#include "snapshot/trigger/throttle.h"

struct evsel;
struct perf_sample;
struct snapshot_trigger;

#define SNAPSHOT_KEYS_MAX	65536

/* What one duration trigger has open. Only one of its two tables is used. */
struct snapshot_timer {
	const struct snapshot_trigger *trigger;
	struct snapshot_members *members;	/* who is recorded */
	struct snapshot_deadlines deadlines;	/* between two events */
	struct snapshot_calls calls;		/* of a function */
	struct hashmap traps;			/* see traps.h */
	struct snapshot_kernel_timer kernel;	/* the trigger's deadline in the kernel */
	struct perf_deadline_status counts;	/* the counts of @kernel, as last read */
	u64 counted;				/* when @counts were read */
	u64 since;				/* earlier samples are ignored */
	/* What was due between this and @since has not been reported from the samples. */
	u64 lost_from;
	u64 void_from;	/* ENDs may have gone unseen from here, also by the kernel, */
	u64 void_to;				/* for the durations that began before this */
	u64 hits;				/* how many durations there have been */
	u64 refused;				/* how many keys there was no room for */
	u64 refused_from;	/* the first refusal since the owner cleared this, or 0 */
	u64 refused_to;				/* the latest refusal */
	bool warned;				/* the user has been warned of a tail call */

	u32 *running;	/* the tid on each CPU. From here on, for waits.c. */
	unsigned int nr_cpus;
	struct strbuf unsure;	/* the wake-ups for CPUs whose tids are not known */
	struct snapshot_throttle throttle;	/* what the quotas have done */
};

/* @timer is all zeroes, and needs snapshot_timer__exit() in any case. */
int snapshot_timer__init(struct snapshot_timer *timer, const struct snapshot_trigger *trigger,
			 struct snapshot_members *members);

/* What to poll for news that is not in the rings, or -1. */
int snapshot_timer__fd(const struct snapshot_timer *timer);

void snapshot_timer__exit(struct snapshot_timer *timer);

/*
 * Forget what the samples have opened, as some were lost from @from on. Those before @now that are
 * yet to be read do not count either.
 */
void snapshot_timer__lose(struct snapshot_timer *timer, u64 from, u64 now);

/* As snapshot_timer__lose(), but in the kernel too: for a time when events were closed. */
void snapshot_timer__clear(struct snapshot_timer *timer, u64 from, u64 now);

/* Act on a report of the kernel's. Returns true for a late duration that is not yet reported. */
bool snapshot_timer__report(struct snapshot_timer *timer,
			    const struct perf_deadline_report *report);

/*
 * Bring the counts up to date if they are the kernel's, and return how many more late ones it had
 * no room to report. @blind_since, if 0, is set if the kernel has missed hits.
 */
u64 snapshot_timer__count(struct snapshot_timer *timer, u64 now, u64 *blind_since);

/*
 * Act on the trigger's samples, in order of time. Returns false for a call that there is no room
 * to time.
 */
bool snapshot_timer__sample(struct snapshot_timer *timer, struct evsel *evsel,
			    union perf_event *event, struct perf_sample *sample);

/* @exited is false if the thread is new, and may have the tid of an old one. */
void snapshot_timer__forget_thread(struct snapshot_timer *timer, u32 pid, u32 tid, bool exited);

/* The process has called exec. */
void snapshot_timer__forget_process(struct snapshot_timer *timer, u32 pid);

/* The earliest deadline, or UINT64_MAX. */
u64 snapshot_timer__next(const struct snapshot_timer *timer);

/* Take one thread that is overdue, if there is one. */
bool snapshot_timer__expire(struct snapshot_timer *timer, u64 now,
			    struct snapshot_overdue *overdue);

/* The longest of the durations that have ended. */
u64 snapshot_timer__longest(const struct snapshot_timer *timer);

/* As snapshot_durations__end_of(). */
u64 snapshot_timer__end_of(const struct snapshot_timer *timer, u64 began, u64 *tid);

#endif /* __PERF_SNAPSHOT_TRIGGER_TIMER_H */
