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
 * being written fastest. The others share a few chunks, so that a round stays short and
 * yet is not mostly looking. Those that are in no danger get none while another is.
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
	/* Its helper hardly ever lets go of the lock. */
	if (READ_ONCE(ring->helped))
		return false;

	guard(raw_spinlock)(&ring->copy_lock);
	if (!ring->copying || !snapshot_window_threatened(&ring->window) ||
	    !snapshot_window_settled(&ring->window))
		return false;

	WRITE_ONCE(ring->helped, true);
	return true;
}

/* The worker is about to see to @own, if there is one. */
static void call_helpers(struct snapshot_set *set, struct list_head *unfinished,
			 const struct snapshot_member *own)
{
	struct snapshot_member *ring;

	list_for_each_entry(ring, unfinished, copy_node) {
		if (ring != own && ring->cpu >= 0 && cpu_online(ring->cpu) &&
		    !cpu_is_isolated(ring->cpu) && needs_help(ring))
			queue_work_on(ring->cpu, system_highpri_wq,
				      &per_cpu_ptr(set->cpus, ring->cpu)->work);
	}
}

/* A ring counts as fast if the fastest is no more than this many times as fast. */
#define FAST_FACTOR	4

/**
 * struct survey - What a look at every unfinished ring has found
 * @top_pace: The greatest snapshot_window_pace().
 * @danger: A threatened ring was left to wait.
 */
struct survey {
	unsigned long	top_pace;
	bool		danger;
};

/**
 * struct round - One visit to every ring
 * @unfinished: The rings that are left.
 * @last: What the round before has found.
 * @found: What this one has, so far.
 * @all_settled: A grace period has passed since the latch.
 * @turns: How many chunks may still go to rings that are slow or in no danger.
 * @called: The helpers have been.
 * @progress: Something was copied.
 */
struct round {
	struct list_head	*unfinished;
	struct survey		last, found;
	bool			all_settled;
	unsigned int		turns;
	bool			called, progress;
};

static void survey_ring(struct survey *survey, const struct snapshot_window *win, bool threatened)
{
	survey->top_pace = max(survey->top_pace, snapshot_window_pace(win));
	survey->danger |= threatened;
}

static bool is_fast(const struct snapshot_window *win, const struct round *round)
{
	return snapshot_window_pace(win) >= round->last.top_pace / FAST_FACTOR;
}

enum step { STEP_DONE, STEP_WAIT, STEP_AGAIN, STEP_CALL };

/* A ring that has not settled can wait, since its writer is not getting anywhere. */
static enum step step(struct snapshot_member *ring, struct round *round, bool first)
{
	struct snapshot_window *win = &ring->window;
	bool threatened = false;

	if (!ring->copying)
		return STEP_DONE;

	if (!round->all_settled && !snapshot_window_settled(win))
		goto wait;

	if (!round->called && snapshot_window_losing(win))
		return STEP_CALL;

	threatened = snapshot_window_threatened(win);
	if (!threatened || !is_fast(win, round)) {
		if (!first || !round->turns || (!threatened && round->last.danger))
			goto wait;
		round->turns--;
	}

	round->progress = true;
	return copy_chunk(ring) ? STEP_AGAIN : STEP_DONE;
wait:
	survey_ring(&round->found, win, threatened);
	return STEP_WAIT;
}

static void visit(struct snapshot_set *set, struct snapshot_member *ring, struct round *round)
{
	enum step next;
	bool fast;

	/* Calling the helpers must not cost a ring its turn, or it would never get one. */
	for (bool first = true; raw_spin_trylock(&ring->copy_lock); first &= next == STEP_CALL) {
		next = step(ring, round, first);
		fast = next == STEP_CALL && is_fast(&ring->window, round);
		raw_spin_unlock(&ring->copy_lock);

		switch (next) {
		case STEP_DONE:
			list_del(&ring->copy_node);
			return;
		case STEP_WAIT:
			return;
		case STEP_CALL:
			round->called = true;
			call_helpers(set, round->unfinished, fast ? ring : NULL);
			break;
		case STEP_AGAIN:
			break;
		}
		cond_resched();
	}
}

#define MIN_PAUSE_US	20
#define MAX_PAUSE_US	1000

/* Complete the windows that have been latched. */
void snapshot_fill_windows(struct snapshot_set *set)
{
	unsigned long grace = get_state_synchronize_rcu();
	unsigned int turns = 0, pause = MIN_PAUSE_US;
	struct snapshot_member *ring, *next;
	/* No ring counts as fast until all have been compared. */
	struct round round = { .found.top_pace = ULONG_MAX };
	LIST_HEAD(unfinished);

	lockdep_assert_held(&set->mutex);

	list_for_each_entry(ring, &set->rings, set_node) {
		guard(raw_spinlock)(&ring->copy_lock);

		ring->copying = ring->window.rb && ring->window.todo;
		if (ring->copying) {
			snapshot_window_start_pace(&ring->window);
			list_add_tail(&ring->copy_node, &unfinished);
		}
	}

	/* A lead must outlast a round, so the rounds start short, and grow as the leads do. */
	while (!list_empty(&unfinished)) {
		round = (struct round){
			.unfinished = &unfinished,
			.last = round.found,
			.all_settled = poll_state_synchronize_rcu(grace),
			.turns = turns,
		};
		list_for_each_entry_safe(ring, next, &unfinished, copy_node)
			visit(set, ring, &round);

		if (round.progress) {
			pause = MIN_PAUSE_US;
		} else if (!list_empty(&unfinished) && turns && !round.last.danger) {
			/* A writer that is stuck in a record may stay so for long. */
			if (pause == MIN_PAUSE_US)
				start_poll_synchronize_rcu();
			usleep_range(pause, 2 * pause);
			pause = min(2 * pause, MAX_PAUSE_US);
		}
		turns = min(turns + 1, 8 + set->nr_rings / 64);
		cond_resched();
	}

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
