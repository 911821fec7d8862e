/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sched_wait PMU: a CPU's budget for samples, and what makes a wait unusual.
 *
 * Each reason for a sample has a threshold, which rises while the CPU overspends on that
 * reason. So no flood of one kind of wait hides another, and of each the longest are kept.
 */
#ifndef _KERNEL_EVENTS_WAIT_BUDGET_H
#define _KERNEL_EVENTS_WAIT_BUDGET_H

#include <linux/math64.h>
#include <linux/sched.h>
#include <uapi/linux/perf_sched_wait.h>

/* So many waits may come at once. Then the threshold doubles with each step of further ones. */
#define WAIT_BURST		64
#define WAIT_STEP		8
#define WAIT_SHIFT_MAX		20

#define WAIT_TIME_SHIFT		10

/* A place is usual while a task comes back to it within this many of its waits there. */
#define WAIT_PLACE_LASTS	16

/* Until a task has waited this often, nothing is usual. */
#define WAIT_NEW_TASK		4

#define WAIT_INVOLUNTARY	(TASK_UNINTERRUPTIBLE | __TASK_STOPPED | __TASK_TRACED | \
				 TASK_FROZEN)

/* What holds on all CPUs. */
struct wait_limits {
	u64	threshold;
	u32	cost;		/* the time for which a repeated wait uses up the budget, or 0 */
};

/* For each reason, the time until which it has been used up. */
struct wait_budget {
	u64	spent[PERF_WAIT_AWAKE + 1];
};

static __always_inline u64 wait_ago(u64 now, u64 then)
{
	return now > then ? now - then : 0;
}

/* Returns whether @length is enough for a sample. If so, that is charged and noted. */
static __always_inline bool wait_spend(struct wait_budget *budget, struct wait_limits limits,
				       struct perf_wait_account *account, u64 now, u32 reason,
				       u64 length)
{
	const u32 share = reason == PERF_WAIT_SUM ? PERF_WAIT_REPEATED : reason;
	const u32 cost = limits.cost << (share != PERF_WAIT_REPEATED);
	u64 debt, shift = 0;

	if (likely(length < limits.threshold))
		return false;

	debt = wait_ago(budget->spent[share], now);
	if (cost && debt >= (u64)WAIT_BURST * cost)
		shift = min_t(u64, (div_u64(debt, cost) - WAIT_BURST) / WAIT_STEP + 1,
			      WAIT_SHIFT_MAX);
	if (length >> shift < limits.threshold)
		return false;

	budget->spent[share] = now + debt + cost;
	account->reason = reason;
	account->threshold = limits.threshold << shift;
	return true;
}

/* Compare a long sleep with the task's last ones, and remember it. Returns its reason. */
static inline u32 wait_classify(struct perf_wait_account *account, u64 now, u64 ns)
{
	const u32 length = min_t(u64, ns >> WAIT_TIME_SHIFT, U32_MAX / WAIT_PLACE_LASTS);
	const u32 ended = now >> WAIT_TIME_SHIFT, began = account->slept >> WAIT_TIME_SHIFT;
	struct perf_wait_place *place = account->places;
	u32 reason = PERF_WAIT_REPEATED;

	/* The same place, or else the one that was left longest ago. */
	for (int i = 1; i < ARRAY_SIZE(account->places) && place->id != account->place; i++) {
		if (account->places[i].id == account->place ||
		    ended - account->places[i].ended > ended - place->ended)
			place = &account->places[i];
	}

	if (place->id != account->place ||
	    began - place->ended >= WAIT_PLACE_LASTS * place->usual) {
		reason = account->nr_waits < WAIT_NEW_TASK ? PERF_WAIT_LONGER : PERF_WAIT_ODD;
		place->id = account->place;
		place->usual = length;
	} else if (length > 2 * place->usual) {
		reason = PERF_WAIT_LONGER;
		place->usual += place->usual / 2;
	} else if (length > place->usual) {
		place->usual += (length - place->usual) / 2;
	} else {
		place->usual -= (place->usual - length) / 16;
	}
	place->ended = ended;

	if ((account->state & WAIT_INVOLUNTARY) && !(account->state & TASK_NOLOAD))
		return PERF_WAIT_ODD;
	return reason;
}

#endif /* _KERNEL_EVENTS_WAIT_BUDGET_H */
