// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshot sets: a bound on the copying that one user can ask of the shared workqueue.
 *
 * Nobody is charged for that time, and it comes before everyone's tasks. A freeze
 * must not wait, so it runs up a debt, and the next re-arm waits that off.
 */

#include <linux/hrtimer.h>
#include <linux/perf_event.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "internal.h"
#include "snapshot_set.h"

/* A user gets a tenth of a CPU, and may be a second's worth of that ahead. */
#define BUDGET_SHARE	10
#define BUDGET_AHEAD_NS	NSEC_PER_SEC

/**
 * struct snapshot_budget - What all the sets of one user have used
 * @node: On budgets.
 * @user: The user, of whom each of those sets has a reference.
 * @nr_sets: How many there are. Protected by budgets_mutex, like @node.
 * @paid_at: When the time that they have used is theirs by right.
 */
struct snapshot_budget {
	struct list_head		node;
	const struct user_struct	*user;
	unsigned int			nr_sets;
	atomic64_t			paid_at;
};

static LIST_HEAD(budgets);
static DEFINE_MUTEX(budgets_mutex);

struct snapshot_budget *snapshot_budget_get(const struct user_struct *user)
{
	struct snapshot_budget *budget;

	guard(mutex)(&budgets_mutex);

	list_for_each_entry(budget, &budgets, node) {
		if (budget->user == user) {
			budget->nr_sets++;
			return budget;
		}
	}

	budget = kzalloc_obj(*budget, GFP_KERNEL_ACCOUNT);
	if (budget) {
		budget->user = user;
		budget->nr_sets = 1;
		list_add(&budget->node, &budgets);
	}
	return budget;
}

/* The debt goes with the last set. A new one's windows cost its creator more than a copy. */
void snapshot_budget_put(struct snapshot_budget *budget)
{
	guard(mutex)(&budgets_mutex);

	if (!--budget->nr_sets) {
		list_del(&budget->node);
		kfree(budget);
	}
}

void snapshot_budget_spend(struct snapshot_budget *budget, u64 ns)
{
	s64 now = ktime_get_ns(), old = atomic64_read(&budget->paid_at);

	while (!atomic64_try_cmpxchg(&budget->paid_at, &old, max(old, now) + ns * BUDGET_SHARE))
		;
}

static ktime_t spent_until(struct snapshot_budget *budget)
{
	return atomic64_read(&budget->paid_at) - BUDGET_AHEAD_NS;
}

bool snapshot_budget_is_spent(struct snapshot_budget *budget)
{
	return ktime_before(ktime_get(), spent_until(budget));
}

int snapshot_budget_wait(struct snapshot_budget *budget)
{
	ktime_t until = spent_until(budget);

	while (ktime_before(ktime_get(), until)) {
		if (fatal_signal_pending(current))
			return -EINTR;

		set_current_state(TASK_KILLABLE | TASK_FREEZABLE);
		schedule_hrtimeout(&until, HRTIMER_MODE_ABS);
	}
	return 0;
}
