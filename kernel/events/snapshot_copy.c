// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshot sets: which ring is copied when, and by whom.
 */

#include <linux/delay.h>
#include <linux/perf_event.h>
#include <linux/rculist.h>
#include <linux/sched/cputime.h>
#include <linux/sched/isolation.h>

#include "internal.h"
#include "snapshot_set.h"

/**
 * DOC: Copying many rings
 *
 * The worker goes round the rings. It gets well ahead of the writers of those that are
 * being written. The others share a few chunks, so that a round stays short and yet is
 * not mostly looking.
 *
 * That fails when the writers together are faster than one memcpy(). So when the worker
 * finds a ring losing, each other CPU that writes its rings is asked to copy them. Such a
 * helper preempts the writer, which beats racing it. Isolated CPUs are not asked.
 *
 * A helper may never get its CPU, so the worker does not wait for one, and leaves
 * nothing to one. Whoever has a ring's lock copies its next chunk. A helper touches a
 * window only under that lock and while it is marked as being copied, and the worker
 * has seen every mark go before it ends the freeze.
 */

/* Returns whether the window lacks more. */
static bool copy_chunk(struct snapshot_member *ring)
{
	lockdep_assert_held(&ring->copy_lock);

	snapshot_window_copy(&ring->window);
	ring->copying = ring->window.todo;
	if (!ring->copying)
		WRITE_ONCE(ring->helped, false);
	return ring->copying;
}

static bool help_once(struct snapshot_cpu *cpu)
{
	struct snapshot_member *ring;

	guard(rcu)();
	hlist_for_each_entry_rcu(ring, &cpu->rings, cpu_node) {
		if (!READ_ONCE(ring->helped))
			continue;

		guard(raw_spinlock)(&ring->copy_lock);
		if (ring->helped)
			copy_chunk(ring);
		return true;
	}
	return false;
}

static void snapshot_helper_fn(struct work_struct *work)
{
	struct snapshot_cpu *cpu = container_of(work, struct snapshot_cpu, work);
	struct snapshot_budget *budget = cpu->set->budget;
	u64 start = budget ? task_sched_runtime(current) : 0;

	while (help_once(cpu))
		cond_resched();

	if (budget)
		snapshot_budget_spend(budget, task_sched_runtime(current) - start);
}

static bool needs_help(struct snapshot_member *ring)
{
	guard(raw_spinlock)(&ring->copy_lock);

	if (!ring->copying || ring->helped || !snapshot_window_threatened(&ring->window) ||
	    !snapshot_window_settled(&ring->window))
		return false;

	WRITE_ONCE(ring->helped, true);
	return true;
}

/* The worker is about to see to @own. */
static void call_helpers(struct snapshot_set *set, const struct snapshot_member *own)
{
	struct snapshot_member *ring;

	list_for_each_entry(ring, &set->rings, set_node) {
		if (ring != own && ring->cpu >= 0 && cpu_online(ring->cpu) &&
		    !cpu_is_isolated(ring->cpu) && needs_help(ring))
			queue_work_on(ring->cpu, system_highpri_wq,
				      &per_cpu_ptr(set->cpus, ring->cpu)->work);
	}
}

/**
 * struct round - One look at every ring
 * @all_settled: A grace period has passed since the latch.
 * @turns: How many chunks may still go to rings that are in no danger.
 * @called: The helpers have been.
 * @progress: Something was copied.
 * @pending: Something is left.
 */
struct round {
	bool		all_settled;
	unsigned int	turns;
	bool		called, progress, pending;
};

enum step { STEP_NONE, STEP_AGAIN, STEP_CALL };

/* A ring that has not settled can wait, since its writer is not getting anywhere. */
static enum step step(struct snapshot_member *ring, struct round *round, bool first)
{
	struct snapshot_window *win = &ring->window;

	if (!ring->copying)
		return STEP_NONE;

	if (!round->all_settled && !snapshot_window_settled(win))
		goto wait;

	if (!round->called && snapshot_window_losing(win))
		return STEP_CALL;

	if (!snapshot_window_threatened(win)) {
		if (!first || !round->turns)
			goto wait;
		round->turns--;
	}

	round->progress = true;
	return copy_chunk(ring) ? STEP_AGAIN : STEP_NONE;
wait:
	round->pending = true;
	return STEP_NONE;
}

static void visit(struct snapshot_set *set, struct snapshot_member *ring, struct round *round)
{
	enum step next = STEP_AGAIN;

	for (bool first = true; next != STEP_NONE; first = false) {
		if (!raw_spin_trylock(&ring->copy_lock)) {
			round->pending = true;
			return;
		}
		next = step(ring, round, first);
		raw_spin_unlock(&ring->copy_lock);

		if (next == STEP_CALL) {
			round->called = true;
			call_helpers(set, ring);
		}
		if (next != STEP_NONE)
			cond_resched();
	}
}

/* Complete the windows that have been latched. */
void snapshot_fill_windows(struct snapshot_set *set)
{
	unsigned long grace = get_state_synchronize_rcu();
	struct snapshot_member *ring;
	struct round round;

	lockdep_assert_held(&set->mutex);

	list_for_each_entry(ring, &set->rings, set_node) {
		scoped_guard(raw_spinlock, &ring->copy_lock)
			ring->copying = ring->window.rb && ring->window.todo;
	}

	do {
		round = (struct round){
			.all_settled = poll_state_synchronize_rcu(grace),
			.turns = 8 + set->nr_rings / 64,
		};
		list_for_each_entry(ring, &set->rings, set_node)
			visit(set, ring, &round);

		if (round.pending && !round.progress) {
			start_poll_synchronize_rcu();
			usleep_range(20, 50);
		}
	} while (round.pending);

	list_for_each_entry(ring, &set->rings, set_node) {
		if (ring->window.rb)
			snapshot_window_finish(&ring->window);
		cond_resched();
	}
}

void snapshot_helpers_init(struct snapshot_set *set)
{
	int nr;

	for_each_cpu(nr, set->cpus ? cpu_possible_mask : cpu_none_mask) {
		struct snapshot_cpu *cpu = per_cpu_ptr(set->cpus, nr);

		INIT_WORK(&cpu->work, snapshot_helper_fn);
		cpu->set = set;
	}
}

/* The worker has stopped. */
void snapshot_helpers_stop(struct snapshot_set *set)
{
	int nr;

	for_each_cpu(nr, set->cpus ? cpu_possible_mask : cpu_none_mask)
		cancel_work_sync(&per_cpu_ptr(set->cpus, nr)->work);
}
