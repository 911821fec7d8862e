/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the samples of a duration trigger to its deadlines. For the trigger thread only.
 */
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

/**
 * struct snapshot_timer - What one duration trigger has open. Only one of its two
 *	tables is used
 * @trigger: the trigger
 * @members: who is recorded
 * @deadlines: between two events
 * @calls: of a function
 * @kernel: its deadline there
 * @counts: that one's, when they were last read
 * @counted: when that was
 * @since: earlier samples are ignored
 * @lost_from: what was due between this and @since has not been reported from the samples
 * @void_from: ENDs may have gone unseen from here, also by the kernel,
 * @void_to: for the durations that began before this
 * @hits: how many durations there have been
 * @refused: how many keys there was no room for
 * @refused_from: when that began, since the owner last cleared this; or 0
 * @refused_to: and when it last happened
 * @warned: of a tail call
 * @running: the tid on each CPU. From here on, for waits.c.
 * @nr_cpus: how many
 * @throttle: what the quotas have done
 */
struct snapshot_timer {
	const struct snapshot_trigger *trigger;
	struct snapshot_members *members;
	struct snapshot_deadlines deadlines;
	struct snapshot_calls calls;
	struct snapshot_kernel_timer kernel;
	struct perf_deadline_status counts;
	u64 counted;
	u64 since, lost_from, void_from, void_to;
	u64 hits;
	u64 refused, refused_from, refused_to;
	bool warned;

	u32 *running;
	unsigned int nr_cpus;
	struct snapshot_throttle throttle;
};

/**
 * snapshot_timer__init() - begin with nothing open
 * @timer: all zeroes, and needs snapshot_timer__exit()
 * @trigger: the trigger
 * @members: who is recorded
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_timer__init(struct snapshot_timer *timer, const struct snapshot_trigger *trigger,
			 struct snapshot_members *members);

/* What to poll for news that is not in the rings, or -1. */
int snapshot_timer__fd(const struct snapshot_timer *timer);

/**
 * snapshot_timer__exit() - free it
 * @timer: the timer
 */
void snapshot_timer__exit(struct snapshot_timer *timer);

/**
 * snapshot_timer__lose() - forget what the samples have opened, as some of them were lost
 * @timer: the timer
 * @from: the earliest of those
 * @now: earlier samples that are yet to be read do not count either
 */
void snapshot_timer__lose(struct snapshot_timer *timer, u64 from, u64 now);

/**
 * snapshot_timer__clear() - forget all that is open, as some events were not there to be hit
 * @timer: the timer
 * @from: since when, or 0
 * @now: as for a loss
 */
void snapshot_timer__clear(struct snapshot_timer *timer, u64 from, u64 now);

/**
 * snapshot_timer__report() - act on one of the kernel's reports
 * @timer: the timer
 * @report: the report
 *
 * Return: Whether that is of a late one which is news.
 */
bool snapshot_timer__report(struct snapshot_timer *timer,
			    const struct perf_deadline_report *report);

/**
 * snapshot_timer__count() - bring the counts up to date, if they are the kernel's
 * @timer: the timer
 * @now: the time, in the events' clock
 * @blind_since: is set if the kernel has missed hits since, and was 0
 *
 * Return: How many more late ones it had no room to report.
 */
u64 snapshot_timer__count(struct snapshot_timer *timer, u64 now, u64 *blind_since);

/**
 * snapshot_timer__sample() - act on one of the trigger's samples, in order of time
 * @timer: the timer
 * @evsel: the event
 * @event: the record
 * @sample: the same, parsed
 *
 * Return: False if that was a call which there is no room to time.
 */
bool snapshot_timer__sample(struct snapshot_timer *timer, struct evsel *evsel,
			    union perf_event *event, struct perf_sample *sample);

/**
 * snapshot_timer__forget_thread() - forget what a thread has open
 * @timer: the timer
 * @pid: the process
 * @tid: the thread
 * @exited: false if its tid is a new thread's
 */
void snapshot_timer__forget_thread(struct snapshot_timer *timer, u32 pid, u32 tid, bool exited);

/**
 * snapshot_timer__forget_process() - forget what a process has open, as it has called
 *	exec
 * @timer: the timer
 * @pid: the process
 */
void snapshot_timer__forget_process(struct snapshot_timer *timer, u32 pid);

/**
 * snapshot_timer__next() - find the earliest deadline
 * @timer: the timer
 *
 * Return: It, or UINT64_MAX.
 */
u64 snapshot_timer__next(const struct snapshot_timer *timer);

/**
 * snapshot_timer__expire() - take one thread that is overdue
 * @timer: the timer
 * @now: the time, in the events' clock
 * @overdue: gets it
 *
 * Return: Whether there was one.
 */
bool snapshot_timer__expire(struct snapshot_timer *timer, u64 now,
			    struct snapshot_overdue *overdue);

/**
 * snapshot_timer__longest() - find the longest duration that has ended
 * @timer: the timer
 *
 * Return: It, or 0.
 */
u64 snapshot_timer__longest(const struct snapshot_timer *timer);

/**
 * snapshot_timer__end_of() - find out when a duration that was overdue ended
 * @timer: the timer
 * @began: when it did
 * @tid: gets the thread in which it ended, if it is no wait
 *
 * Return: The time, or 0 if it has not.
 */
u64 snapshot_timer__end_of(const struct snapshot_timer *timer, u64 began, u64 *tid);

#endif /* __PERF_SNAPSHOT_TRIGGER_TIMER_H */
