/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sched_wait PMU: a task's account, and which of its waits get samples.
 *
 * A wait is written when it ends, since a task resumes on the stack that it slept on.
 * Short waits are summed, and the one that fills the sum stands for all. So a task has
 * a few samples per threshold at most, however often it switches.
 *
 * The runqueue lock orders a task's switches. Its waker has another lock, and can come
 * while it leaves its CPU. At worst that books one wait as the wrong kind.
 */
#ifndef _KERNEL_EVENTS_WAIT_ACCOUNT_H
#define _KERNEL_EVENTS_WAIT_ACCOUNT_H

#include "wait_budget.h"

/* Sleeps of one length, and at least this, are taken for time-outs. */
#define WAIT_TIMEOUT_MIN_NS	(500 * NSEC_PER_USEC)

static inline void wait_restart(struct perf_wait_account *account, u64 now, u8 kind)
{
	account->kind = kind;
	account->id = 0;
	account->since = now;
	account->busy = now;
	account->slept = now;
	account->woken = now;
	account->waited = 0;
	account->queued = 0;
	account->threshold = 0;
	account->reason = 0;
	account->nr_summed = 0;
	account->nr_repeated = 0;
	account->nr_unusual = 0;
}

static inline struct perf_wait_sums wait_sums(const struct perf_wait_account *account)
{
	return (struct perf_wait_sums){
		.reason		= account->reason,
		.nr_waits	= account->nr_summed,
		.nr_repeated	= account->nr_repeated,
		.nr_unusual	= account->nr_unusual,
		.threshold	= account->threshold,
	};
}

static inline struct perf_wait wait_report(const struct task_struct *task, u64 now, u32 kind)
{
	const struct perf_wait_account *account = &task->perf_wait;
	const u8 stands = READ_ONCE(account->kind);

	return (struct perf_wait){
		.kind	= kind ?: stands,
		.tid	= task->pid,
		.state	= account->state,
		.cpu	= account->cpu,
		.id	= account->id,
		.since	= wait_ago(now, account->since),
		.busy	= wait_ago(now, account->busy),
		.slept	= stands == PERF_WAIT_RUNNING ? 0 : wait_ago(now, account->slept),
		.woken	= stands == PERF_WAIT_RUNNABLE ? wait_ago(now, account->woken) : 0,
		.waited	= account->waited,
		.queued	= account->queued,
	};
}

static __always_inline void wait_leaves(struct perf_wait_account *account, u64 now, u32 state,
					u32 place)
{
	if (unlikely(account->kind != PERF_WAIT_RUNNING))
		wait_restart(account, now, PERF_WAIT_RUNNING);

	account->state = state;
	account->place = place;
	account->cpu = raw_smp_processor_id();
	account->slept = now;
	account->woken = now;

	/* Pairs with wait_is_woken(), which must not measure from the sleep before. */
	smp_store_release(&account->kind, state ? PERF_WAIT_ASLEEP : PERF_WAIT_RUNNABLE);
}

/*
 * Returns whether the waker is to be sampled. So is the one that ends a series of
 * time-outs: it is what the task was waiting for all along.
 */
static __always_inline bool wait_is_woken(struct perf_wait_account *account, u64 now,
					  struct wait_budget *budget, struct wait_limits limits)
{
	/* Pairs with wait_leaves(). */
	const u8 kind = smp_load_acquire(&account->kind);
	const u64 length = wait_ago(now, account->slept), slack = account->last / 16;
	u32 reason = 0;
	bool due;

	account->woken_early = kind == PERF_WAIT_RUNNING;
	if (kind != PERF_WAIT_ASLEEP)
		return false;

	if (length >= limits.threshold)
		reason = wait_classify(account, now, length);
	due = reason && wait_spend(budget, limits, account, now, reason, length);

	if (!due)
		account->credit += length;
	if (!due && wait_spend(budget, limits, account, now, PERF_WAIT_SUM, account->credit)) {
		account->credit = 0;
		due = true;
	}

	if (length >= WAIT_TIMEOUT_MIN_NS && length + slack >= account->last &&
	    length <= account->last + slack) {
		account->streak += length;
	} else {
		due = due || wait_spend(budget, limits, account, now, PERF_WAIT_STREAK,
					2 * account->streak);
		account->streak = 0;
	}

	if (!due && reason == PERF_WAIT_REPEATED)
		account->nr_repeated++;
	else if (!due && reason)
		account->nr_unusual++;

	account->last = length;
	account->longest = max(account->longest, length);
	account->nr_waits++;
	account->kind = PERF_WAIT_RUNNABLE;
	account->woken = now;
	account->id = due ? now : 0;
	return due;
}

/* The task has a CPU. Returns false if it was not known to have left one. */
static __always_inline bool wait_ends(struct perf_wait_account *account, u64 now)
{
	/* No waking has come since it left. */
	if (account->kind == PERF_WAIT_ASLEEP) {
		account->kind = PERF_WAIT_RUNNABLE;
		account->woken = account->woken_early ? account->slept : now;
	}
	account->woken_early = false;
	return account->kind == PERF_WAIT_RUNNABLE;
}

/* After that: whether the task is to be sampled, and its account begun anew. */
static __always_inline bool wait_is_due(struct perf_wait_account *account, u64 now,
					struct wait_budget *budget, struct wait_limits limits)
{
	const u64 queued = wait_ago(now, account->woken);
	const u64 slept = wait_ago(account->woken, account->slept);
	u64 awake = 0;

	/* A short sleep counts as part of the turn that it ends. A long one has had its chance. */
	if (account->state)
		awake = wait_ago(slept < limits.threshold ? account->woken : account->slept,
				 account->busy);

	return account->id || wait_spend(budget, limits, account, now, PERF_WAIT_QUEUED, queued) ||
	       wait_spend(budget, limits, account, now, PERF_WAIT_AWAKE,
			  max(awake, account->queued + queued));
}

/* If not, the wait goes into the sums. */
static __always_inline void wait_add_up(struct perf_wait_account *account, u64 now)
{
	account->kind = PERF_WAIT_RUNNING;
	account->queued += wait_ago(now, account->woken);
	if (account->state) {
		account->nr_summed++;
		account->waited += wait_ago(account->woken, account->slept);
		account->busy = account->woken;
	}
}

#endif /* _KERNEL_EVENTS_WAIT_ACCOUNT_H */
