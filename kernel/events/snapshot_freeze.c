// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshot sets: from a trigger to full windows, and back to armed.
 */

#include <linux/capability.h>
#include <linux/overflow.h>
#include <linux/perf_event.h>
#include <linux/rculist.h>
#include <linux/sched/cputime.h>
#include <linux/timekeeping.h>
#include <linux/user_namespace.h>
#include <linux/trace_events.h>

#include "internal.h"
#include "snapshot_set.h"

/**
 * DOC: The life of a freeze
 *
 * The state of a set says who owns the description of the freeze and the
 * windows. Nobody does while it is ARMED. Whoever changes it to FREEZING, in
 * any context, latches a bounded number of rings and hands over to the worker.
 * The worker latches the rest, fills the windows and makes it FROZEN, and from
 * then on they belong to the holder of the read_mutex, who alone can make it
 * ARMED again.
 *
 * ::
 *
 *   worker                          reader
 *
 *   STORE $windows                  LOAD-ACQUIRE ->state == FROZEN   (H)
 *   STORE-RELEASE ->state    (G)    LOAD $windows
 *
 *   re-arm                          trigger
 *
 *   STORE ->holdoff_end             LOAD-ACQUIRE ->state == ARMED    (H)
 *   LOAD, STORE $windows            LOAD ->holdoff_end
 *   STORE-RELEASE ->state    (G)    CMPXCHG ->state
 *                                   STORE $windows
 *
 * Each G pairs with the H next to it, so that a new owner sees all that the
 * last one did. From the latch to the worker, marking the job does the same.
 *
 * There is one latch for each re-arm. So the interrupt and the wake-up that a
 * freeze causes cannot cause another, whatever the triggers are.
 */

/* How many rings of each list a latch looks at. It may be in an NMI. */
#define LATCH_RINGS	64

/* Of all sets, since an AUX area can be in several. */
static atomic64_t aux_freezes;

/* perf_event::clock is only NMI-safe if that event can itself fire in an NMI. */
snapshot_clock_t snapshot_event_clock(const struct perf_event *event)
{
	if (event->attr.use_clockid) {
		switch (event->attr.clockid) {
		case CLOCK_REALTIME:
			return ktime_get_real_fast_ns;
		case CLOCK_BOOTTIME:
			return ktime_get_boot_fast_ns;
		case CLOCK_TAI:
			return ktime_get_tai_fast_ns;
		}
	}

	return event->clock;
}

/*
 * Whether a ring has yet to get something from before the freeze: samples that hardware
 * holds, or the switches that tell whose the last of a trace is.
 */
static bool must_wait(const struct snapshot_set *set, struct perf_event *event)
{
	struct perf_buffer *rb;

	guard(rcu)();
	rb = rcu_dereference_raw(event->rb);
	return rb && (READ_ONCE(rb->batched) ||
		      (READ_ONCE(rb->has_switches) && atomic64_read(&set->aux_freeze) &&
		       !list_empty(&set->aux)));
}

/* Unless this is the @last chance, a ring that must wait is left for that. */
static void latch_ring(struct snapshot_member *ring, bool last)
{
	struct perf_event *event = READ_ONCE(ring->event);
	struct perf_buffer *rb;

	if (!event || ring->latched || (!last && must_wait(ring->set, event)))
		return;

	rb = ring_buffer_get(event);

	/* The worker puts the ring, even an empty one: an NMI must not be the last to. */
	ring->unmapped = !rb || !rb->nr_pages;
	if (rb)
		snapshot_window_latch(&ring->window, rb);

	ring->time = snapshot_event_clock(event)();
	ring->latched = true;
}

/* This CPU's rings have the lead-up, and it goes on writing to them at once. */
static void latch_first_rings(struct snapshot_set *set)
{
	unsigned int left = LATCH_RINGS;
	struct snapshot_member *ring;

	hlist_for_each_entry_rcu(ring, &this_cpu_ptr(set->cpus)->rings, cpu_node) {
		latch_ring(ring, false);
		if (!--left)
			break;
	}

	left = LATCH_RINGS;
	list_for_each_entry_rcu(ring, &set->rings, set_node) {
		latch_ring(ring, false);
		if (!--left)
			break;
	}
}

static void latch_other_rings(struct snapshot_set *set)
{
	struct snapshot_member *ring;

	list_for_each_entry(ring, &set->rings, set_node) {
		scoped_guard(preempt)
			latch_ring(ring, false);
	}
}

static void latch_waiting_rings(struct snapshot_set *set)
{
	struct snapshot_member *ring;

	set->nr_windows = 0;
	list_for_each_entry(ring, &set->rings, set_node) {
		if (ring->event && !ring->latched) {
			perf_event_drain_ring(ring->event);
			scoped_guard(preempt)
				latch_ring(ring, true);
		}
		set->nr_windows += ring->latched;
	}
}

/* Tell no more about the sample than the sample does. */
static void describe_trigger(struct perf_snapshot_cause *cause, struct perf_event *event)
{
	cause->type = PERF_SNAPSHOT_CAUSE_TRIGGER;
	cause->id = event->id;
	cause->cpu = event->cpu;

	if (event->attr.sample_type & PERF_SAMPLE_CPU)
		cause->cpu = raw_smp_processor_id();

	if (event->attr.sample_type & PERF_SAMPLE_TID) {
		cause->pid = task_tgid_nr_ns(current, event->ns);
		cause->tid = task_pid_nr_ns(current, event->ns);
	}
}

/* Start a freeze, if the set is armed. Any context. */
static bool snapshot_latch(struct snapshot_set *set, const struct perf_snapshot_cause *cause,
			   bool hold_aux)
{
	int armed = PERF_SNAPSHOT_ARMED;

	/* Do not get preempted with half of the rings latched. */
	guard(preempt)();
	guard(rcu)();

	if (!atomic_try_cmpxchg(&set->state, &armed, PERF_SNAPSHOT_FREEZING))
		return false;

	atomic64_set(&set->aux_freeze, hold_aux ? atomic64_inc_return(&aux_freezes) : 0);
	latch_first_rings(set);

	set->time = ktime_get_mono_fast_ns();
	set->cause = *cause;

	snapshot_job_mark(&set->job);
	irq_work_queue(&set->irq_work);
	return true;
}

static bool has_passed(const u64 *time)
{
	const u64 end = READ_ONCE(*time);

	return !end || ktime_get_mono_fast_ns() >= end;
}

/* When a hold-off of that length would end, or 0 for none. */
u64 snapshot_holdoff_end(u64 holdoff_ns)
{
	u64 end = 0;

	if (holdoff_ns && check_add_overflow(ktime_get_mono_fast_ns(), holdoff_ns, &end))
		return U64_MAX;
	return end;
}

/* @muted_until is that of the trigger or the deadline which asks. */
bool snapshot_takes_trigger(const struct snapshot_set *set, const u64 *muted_until)
{
	return snapshot_state(set) == PERF_SNAPSHOT_ARMED && has_passed(&set->holdoff_end) &&
	       has_passed(muted_until);
}

/* Any context. Returns whether this has started a freeze. */
bool snapshot_trigger(struct snapshot_set *set, const struct perf_snapshot_cause *cause,
		      const u64 *muted_until)
{
	if (snapshot_takes_trigger(set, muted_until) && snapshot_latch(set, cause, true))
		return true;

	this_cpu_inc(*set->suppressed);
	return false;
}

/*
 * A tracepoint in an interrupt is about that, and not about the task that it has come upon.
 * A counter always overflows in one, and a kprobe's trap can count as an NMI. Those are about
 * the task all the same.
 */
static bool is_creators_doing(const struct snapshot_set *set, const struct perf_event *event)
{
	if (task_tgid(current) != set->creator)
		return false;

#ifdef CONFIG_EVENT_TRACING
	if (event->tp_event && !(event->tp_event->flags & TRACE_EVENT_FL_KPROBE))
		return in_task();
#endif
	return true;
}

static noinline void pull_triggers(struct perf_event *event)
{
	struct snapshot_member *member;

	guard(rcu)();
	hlist_for_each_entry_rcu(member, &event->snapshot_members, event_node) {
		struct snapshot_set *set = member->set;
		struct perf_snapshot_cause cause = { };

		if (member->type != PERF_SNAPSHOT_TRIGGER)
			continue;

		if ((member->flags & PERF_SNAPSHOT_TRIGGER_IGNORE_SELF) &&
		    is_creators_doing(set, event))
			continue;

		describe_trigger(&cause, event);
		snapshot_trigger(set, &cause, &member->muted_until);
	}
}

/* Every sample in the system comes here while any set has a trigger. */
void __perf_snapshot_overflow(struct perf_event *event)
{
	event = event->parent ?: event;
	if (unlikely(!hlist_empty(&event->snapshot_members)))
		pull_triggers(event);
}

static void snapshot_job_fn(struct snapshot_job *job)
{
	struct snapshot_set *set = container_of(job, struct snapshot_set, job);
	u64 start = set->budget ? task_sched_runtime(current) : 0;

	scoped_guard(mutex, &set->mutex) {
		latch_other_rings(set);
		snapshot_aux_stop(set);
		latch_waiting_rings(set);
		snapshot_fill_windows(set);

		if (set->budget)
			snapshot_budget_spend(set->budget, task_sched_runtime(current) - start);

		/* G, matches H in snapshot_state() */
		atomic_set_release(&set->state, PERF_SNAPSHOT_FROZEN);
	}

	wake_up_all(&set->waitq);
}

static void snapshot_irq_work_fn(struct irq_work *work)
{
	struct snapshot_set *set = container_of(work, struct snapshot_set, irq_work);

	snapshot_aux_stop_local(set);
	snapshot_job_kick(&set->job);
}

/*
 * Each microsecond that the worker waits for a CPU costs history, and a fair
 * task can wait for a whole tick. But a freeze is work on demand, so only those
 * who could run real-time work themselves get a real-time worker.
 */
int snapshot_worker_start(struct snapshot_set *set)
{
	struct kthread_worker *worker = NULL;
	int err = 0;

	set->irq_work = IRQ_WORK_INIT_HARD(snapshot_irq_work_fn);
	snapshot_helpers_init(set);

	if (ns_capable_noaudit(&init_user_ns, CAP_SYS_NICE)) {
		worker = kthread_run_worker(0, "perf_snap/%d", task_tgid_nr(current));
		err = PTR_ERR_OR_ZERO(worker);
		if (err)
			worker = NULL;
		else
			sched_set_fifo_low(worker->task);
	} else {
		set->budget = snapshot_budget_get(set->user);
		err = set->budget ? 0 : -ENOMEM;
	}

	return snapshot_job_init(&set->job, worker, snapshot_job_fn) ?: err;
}

/* Nothing may be able to start a freeze any more. */
void snapshot_worker_stop(struct snapshot_set *set)
{
	irq_work_sync(&set->irq_work);
	snapshot_job_cancel(&set->job);
	if (set->job.worker)
		kthread_destroy_worker(set->job.worker);
	snapshot_helpers_stop(set);

	if (set->budget)
		snapshot_budget_put(set->budget);
}

int snapshot_freeze(struct snapshot_set *set, bool hold_aux)
{
	const struct perf_snapshot_cause cause = { .type = PERF_SNAPSHOT_CAUSE_IOCTL };
	bool latched = snapshot_latch(set, &cause, hold_aux);

	/* The irq_work or the timer may be pending on a CPU that has its interrupts off. */
	hrtimer_try_to_cancel(&set->job.timer);
	snapshot_job_kick(&set->job);

	if (wait_event_killable(set->waitq, snapshot_state(set) != PERF_SNAPSHOT_FREEZING))
		return -EINTR;

	return latched ? 0 : -EALREADY;
}

static int try_rearm(struct snapshot_set *set, u64 holdoff_ns)
{
	LLIST_HEAD(dead);

	guard(mutex)(&set->read_mutex);

	switch (snapshot_state(set)) {
	case PERF_SNAPSHOT_ARMED:
		return -EALREADY;
	case PERF_SNAPSHOT_FREEZING:
		return -EBUSY;
	case PERF_SNAPSHOT_FROZEN:
		break;
	}

	if (set->budget && snapshot_budget_is_spent(set->budget))
		return -EAGAIN;

	set->selected = NULL;
	set->unread = NULL;

	scoped_guard(mutex, &set->mutex) {
		snapshot_drop_windows(set, &dead);
		snapshot_aux_restart(set);
		WRITE_ONCE(set->holdoff_end, snapshot_holdoff_end(holdoff_ns));

		/* G, matches H in snapshot_state() */
		atomic_set_release(&set->state, PERF_SNAPSHOT_ARMED);
	}

	snapshot_free_members(&dead);
	return 0;
}

int snapshot_rearm(struct snapshot_set *set, u64 holdoff_ns)
{
	int err;

	while ((err = try_rearm(set, holdoff_ns)) == -EAGAIN) {
		if (snapshot_budget_wait(set->budget))
			return -EINTR;
	}
	return err;
}
