/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the samples of a duration trigger to its deadlines. For the trigger thread only.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_TIMER_H
#define __PERF_SNAPSHOT_TRIGGER_TIMER_H

#include "snapshot/trigger/calls.h"
#include "snapshot/trigger/deadline.h"

struct evsel;
struct perf_sample;
struct snapshot_trigger;

/**
 * struct snapshot_timer - What one duration trigger has open. Only one of its two
 *	tables is used
 * @trigger: the trigger
 * @deadlines: between two events
 * @calls: of a function
 * @warned: of a tail call
 */
struct snapshot_timer {
	const struct snapshot_trigger *trigger;
	struct snapshot_deadlines deadlines;
	struct snapshot_calls calls;
	bool warned;
};

/**
 * snapshot_timer__init() - begin with nothing open
 * @timer: the timer
 * @trigger: the trigger
 */
void snapshot_timer__init(struct snapshot_timer *timer, const struct snapshot_trigger *trigger);

/**
 * snapshot_timer__clear() - forget all that is open
 * @timer: the timer
 */
void snapshot_timer__clear(struct snapshot_timer *timer);

/**
 * snapshot_timer__sample() - act on one of the trigger's samples, in order of time
 * @timer: the timer
 * @evsel: the event
 * @sample: the sample
 *
 * Return: False if that was a call which there is no room to time.
 */
bool snapshot_timer__sample(struct snapshot_timer *timer, struct evsel *evsel,
			    struct perf_sample *sample);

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

#endif /* __PERF_SNAPSHOT_TRIGGER_TIMER_H */
