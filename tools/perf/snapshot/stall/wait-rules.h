/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which waits the BPF program samples. kernel/events/wait_account.h has the same rules for the
 * sched_wait PMU, and a test compares the two. The calls for one thread come in order of time.
 *
 * A wait is written when it ends, since a thread resumes on the stack that it slept on. So
 * nothing old has to last in a ring. Short waits are summed, and the one that fills the sum
 * stands for all. So are the long ones for which the CPU's budget has no room.
 */
#ifndef __PERF_SNAPSHOT_STALL_WAIT_RULES_H
#define __PERF_SNAPSHOT_STALL_WAIT_RULES_H

#ifndef __bpf__
#include "snapshot/stall/wait-budget.h"
#endif

/* Waits of one length, and at least this, are taken for time-outs. */
#define SNAPSHOT_TIMEOUT_MIN_NS	500000

/* Until a thread has waited this often, nothing is usual. */
#define SNAPSHOT_NEW_THREAD	4

/* One thread. It begins as zeroes. */
struct snapshot_wait_task {
	/* Its account. The times are still absolute, and the kind is how it stands. */
	struct snapshot_wait wait;
	struct snapshot_wait_sums sums;
	__u64 credit;		/* its waits since the last that had samples */
	__u64 last;		/* the length of its last wait */
	__u64 streak;		/* the sum of those before it that were as long */
	__u64 nr_waits;		/* how many it has had */
	__u64 longest;		/* of those */
	__u32 pid;		/* its process */
	__u32 woken_early;	/* it was woken before it had left its CPU */
	__u32 place;		/* of its last sleep */
	struct snapshot_wait_place places[SNAPSHOT_PLACES];
};

static inline void snapshot_wait_task__restart(struct snapshot_wait_task *task, __u64 now,
					       __u32 kind)
{
	struct snapshot_wait *wait = &task->wait;

	wait->kind = kind;
	wait->id = 0;
	wait->since = now;
	wait->busy = now;
	wait->slept = now;
	wait->woken = now;
	wait->waited = 0;
	wait->queued = 0;
	task->sums = (struct snapshot_wait_sums){ };
}

static inline void snapshot_wait_task__report(const struct snapshot_wait_task *task, __u64 now,
					      __u32 kind, struct snapshot_wait_sample *sample)
{
	const struct snapshot_wait *wait = &task->wait;
	struct snapshot_wait *out = &sample->wait;

	sample->sums = task->sums;
	*out = *wait;
	out->kind = kind;
	out->since = snapshot_ago(now, wait->since);
	out->busy = snapshot_ago(now, wait->busy);
	out->slept = wait->kind == SNAPSHOT_WAIT_RUNNING ? 0 : snapshot_ago(now, wait->slept);
	out->woken = wait->kind == SNAPSHOT_WAIT_RUNNABLE ? snapshot_ago(now, wait->woken) : 0;
}

static inline bool snapshot_wait__is_long(const struct snapshot_wait *wait)
{
	return wait->busy >= SNAPSHOT_LONG_WAIT_NS;
}

static inline void snapshot_wait_task__leaves(struct snapshot_wait_task *task, __u64 now,
					      __u32 state, __u32 cpu, __u32 place)
{
	struct snapshot_wait *wait = &task->wait;

	/* It is new here, or was running when it was taken to be asleep. */
	if (wait->kind != SNAPSHOT_WAIT_RUNNING)
		snapshot_wait_task__restart(task, now, SNAPSHOT_WAIT_RUNNING);

	wait->kind = state ? SNAPSHOT_WAIT_ASLEEP : SNAPSHOT_WAIT_RUNNABLE;
	wait->state = state;
	wait->cpu = cpu;
	task->place = place;
	wait->slept = now;
	wait->woken = now;
}

/* For a long sleep. @reason gets what kind it is. */
static __always_inline bool snapshot_wait_task__is_due(struct snapshot_wait_task *task, __u64 now,
						       struct snapshot_wait_budget *budget,
						       __u32 *reason)
{
	const __u64 length = now - task->wait.slept;
	const __u32 state = task->wait.state;

	*reason = snapshot_wait_places__see(task->places, task->place, task->wait.slept, now);
	if (*reason == SNAPSHOT_REASON_ODD && task->nr_waits < SNAPSHOT_NEW_THREAD)
		*reason = SNAPSHOT_REASON_LONGER;
	if ((state & (SNAPSHOT_TASK_BLOCKED | SNAPSHOT_TASK_STOPPED)) &&
	    !(state & SNAPSHOT_TASK_NOLOAD))
		*reason = SNAPSHOT_REASON_ODD;

	return snapshot_wait_budget__spend(budget, &task->sums, now, *reason, length);
}

/*
 * Returns whether the waker is to be sampled. So is the one that ends a series of time-outs:
 * it is what the thread was waiting for all along.
 */
static __always_inline bool snapshot_wait_task__woken(struct snapshot_wait_task *task, __u64 now,
						      struct snapshot_wait_budget *budget)
{
	struct snapshot_wait *wait = &task->wait;
	__u64 length = snapshot_ago(now, wait->slept), slack = task->last / 16;
	__u32 reason = 0;
	bool due;

	task->woken_early = wait->kind == SNAPSHOT_WAIT_RUNNING;
	if (wait->kind != SNAPSHOT_WAIT_ASLEEP)
		return false;

	due = length >= SNAPSHOT_WAIT_NS && snapshot_wait_task__is_due(task, now, budget, &reason);
	if (!due)
		task->credit += length;
	if (!due && snapshot_wait_budget__spend(budget, &task->sums, now, SNAPSHOT_REASON_SUM,
						task->credit)) {
		task->credit = 0;
		due = true;
	}

	if (length >= SNAPSHOT_TIMEOUT_MIN_NS && length + slack >= task->last &&
	    length <= task->last + slack) {
		task->streak += length;
	} else {
		due = due || snapshot_wait_budget__spend(budget, &task->sums, now,
							 SNAPSHOT_REASON_STREAK, 2 * task->streak);
		task->streak = 0;
	}

	if (!due && reason == SNAPSHOT_REASON_REPEATED)
		task->sums.nr_repeated++;
	else if (!due && reason)
		task->sums.nr_unusual++;

	task->last = length;
	task->nr_waits++;
	if (length > task->longest)
		task->longest = length;
	wait->kind = SNAPSHOT_WAIT_RUNNABLE;
	wait->woken = now;
	wait->id = due ? now : 0;
	return due;
}

/* Returns whether the thread is to be sampled, with @out. */
static __always_inline bool snapshot_wait_task__runs(struct snapshot_wait_task *task, __u64 now,
						     struct snapshot_wait_budget *budget,
						     struct snapshot_wait_sample *out)
{
	struct snapshot_wait *wait = &task->wait;
	__u64 queued, slept, awake = 0;

	/* No waking has come since it left. */
	if (wait->kind == SNAPSHOT_WAIT_ASLEEP) {
		wait->kind = SNAPSHOT_WAIT_RUNNABLE;
		wait->woken = task->woken_early ? wait->slept : now;
	}
	task->woken_early = false;
	if (wait->kind != SNAPSHOT_WAIT_RUNNABLE) {
		snapshot_wait_task__restart(task, now, SNAPSHOT_WAIT_RUNNING);
		return false;
	}

	/* A short sleep counts as part of the turn that it ends. A long one has had its chance. */
	queued = snapshot_ago(now, wait->woken);
	slept = snapshot_ago(wait->woken, wait->slept);
	if (wait->state)
		awake = snapshot_ago(slept < SNAPSHOT_WAIT_NS ? wait->woken : wait->slept,
				     wait->busy);
	if (awake < wait->queued + queued)
		awake = wait->queued + queued;

	if (wait->id ||
	    snapshot_wait_budget__spend(budget, &task->sums, now, SNAPSHOT_REASON_QUEUED, queued) ||
	    snapshot_wait_budget__spend(budget, &task->sums, now, SNAPSHOT_REASON_AWAKE, awake)) {
		snapshot_wait_task__report(task, now, SNAPSHOT_WAIT_RESUMED, out);
		snapshot_wait_task__restart(task, now, SNAPSHOT_WAIT_RUNNING);
		return true;
	}

	wait->kind = SNAPSHOT_WAIT_RUNNING;
	wait->queued += queued;
	if (wait->state) {
		task->sums.nr_waits++;
		wait->waited += slept;
		wait->busy = wait->woken;
	}
	return false;
}

#endif /* __PERF_SNAPSHOT_STALL_WAIT_RULES_H */
