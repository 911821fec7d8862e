// SPDX-License-Identifier: GPL-2.0
/*
 * Deadlines: the durations that are open, and the timer that finds the late ones.
 */

#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/panic.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "internal.h"
#include "deadline.h"

/**
 * DOC: Timing without touching the timer
 *
 * Nearly all durations end in time, so a hit only writes to a slot in a hash table.
 * A slot goes on the timer's queue when it is first used, and stays there, and in
 * its bucket, while its key begins and ends any number of times. When the timer
 * gets to it, it frees the slot if that is closed, queues it again if it has begun
 * anew, and otherwise has found a late one. So the timer looks at a slot once per
 * threshold at most, and stops when none is in use. An END that finds its duration
 * overdue does not wait for the timer.
 *
 * Hits come in NMI, and under the locks of the scheduler and the timers. They take
 * only the locks of this file, under which no other is taken, and leave the rest to
 * an irq_work. These are held with interrupts off. A hit can still interrupt their
 * holder, by an NMI or a probe, so a CPU marks itself busy first, and a hit on a busy
 * CPU takes none. It might have been an END, so all that is open is then forgotten.
 *
 * A slot's bucket lock protects all of it but its node, which is the deadline's. While
 * it is marked as queued, only the timer may free it. So the timer can drop the one
 * lock, after taking a slot off the queue, before it takes the other.
 */

#define NR_REPORTS	256

/* Kept for the duration that freezes the set, and for its end. */
#define URGENT_REPORTS	2

/*
 * These bound the time with interrupts off, whatever the keys are. The timer also pauses once it
 * has walked TIMER_WALK scopes or events, so that is at most one more task's than those.
 */
#define CHAIN_MAX	64
#define TIMER_BATCH	64
#define TIMER_WALK	256
#define TIMER_PAUSE_NS	(50 * NSEC_PER_USEC)

struct deadline_bucket {
	arch_spinlock_t		lock;
	struct hlist_head	slots;
};

/**
 * struct deadline_slot - What is open for one key
 * @chain: In its bucket.
 * @key: The key.
 * @epoch: The deadline's, at the BEGIN.
 * @depth: How many BEGINs lack their END; 0 if the slot is closed.
 * @timed_depth: That of the one which is being timed, or 0. The others end before it.
 *	Once it is late they are part of that stall, and the next to begin is timed.
 * @late_depth: That of the first which was reported, or 0.
 * @late_began: When that began, as reported.
 * @life: Of the task.
 * @queued: The timer will get to it. Otherwise it is on the list of late ones.
 * @timer: On the timer's queue.
 * @node: Or on a list.
 * @begin: The report of the timed one, so far. Its time is still monotonic.
 */
struct deadline_slot {
	struct hlist_node		chain;
	u64				key;
	u32				epoch;
	u32				depth, timed_depth, late_depth;
	u64				late_began;
	u64				life;
	bool				queued;
	union {
		struct timerqueue_node	timer;
		struct list_head	node;
	};
	struct perf_deadline_report	begin;
};

/* What is left to do once the locks are dropped. */
struct aftermath {
	bool				kick, freeze;
	struct perf_snapshot_cause	cause;
	u64				began;
	unsigned int			nr_walked;
};

static DEFINE_PER_CPU(bool, deadline_busy);

static __always_inline bool deadline_enter(unsigned long *flags)
{
	local_irq_save(*flags);
	if (unlikely(raw_cpu_read(deadline_busy))) {
		local_irq_restore(*flags);
		return false;
	}

	raw_cpu_write(deadline_busy, true);
	barrier();
	return true;
}

static __always_inline void deadline_leave(unsigned long flags)
{
	barrier();
	raw_cpu_write(deadline_busy, false);
	local_irq_restore(flags);
}

/* For all but hits, which alone can come on a CPU that is busy. */
static unsigned long lock_deadline(struct deadline *dl)
{
	unsigned long flags;

	WARN_ON_ONCE(!deadline_enter(&flags));
	arch_spin_lock(&dl->lock);
	return flags;
}

static void unlock_deadline(struct deadline *dl, unsigned long flags)
{
	arch_spin_unlock(&dl->lock);
	deadline_leave(flags);
}

static struct deadline_bucket *bucket_of(const struct deadline *dl, u64 key)
{
	return &dl->buckets[key >> dl->bucket_shift];
}

static u64 due_time(const struct deadline *dl, const struct deadline_slot *slot)
{
	return slot->begin.began + dl->attr.threshold_ns;
}

/* From the monotonic clock, which the timer runs on, to the events'. */
static u64 event_time(const struct deadline *dl, u64 time)
{
	if (dl->clock == ktime_get_mono_fast_ns)
		return time;

	return time - ktime_get_mono_fast_ns() + dl->clock();
}

static __always_inline void cancel(struct deadline_slot *slot)
{
	slot->depth = 0;
	slot->timed_depth = 0;
	slot->late_depth = 0;
}

static void *report_at(const struct deadline *dl, unsigned int position)
{
	return dl->reports + position % NR_REPORTS * deadline_report_size(dl);
}

/* @raw is where the payload is. A report is @urgent if it is about to freeze the set. */
static void add_report(struct deadline *dl, const struct perf_deadline_report *report,
		       const void *raw, bool urgent)
{
	struct perf_deadline_report *copy;

	arch_spin_lock(&dl->lock);
	if (urgent)
		dl->urgent = report->began;

	if (dl->head - dl->tail < NR_REPORTS - (dl->urgent == report->began ? 0 : URGENT_REPORTS)) {
		copy = report_at(dl, dl->head);
		*copy = *report;
		copy->size = sizeof(*copy) + ALIGN(copy->raw_size, sizeof(u64));
		memcpy_and_pad(copy->raw, copy->size - sizeof(*copy), raw, copy->raw_size, 0);
		WRITE_ONCE(dl->head, dl->head + 1);
	} else {
		dl->dropped += report->type == PERF_DEADLINE_LATE;
	}
	arch_spin_unlock(&dl->lock);
}

bool deadline_take_report(struct deadline *dl, struct perf_deadline_report *report)
{
	unsigned long flags = lock_deadline(dl);
	const struct perf_deadline_report *oldest = report_at(dl, dl->tail);
	bool any = dl->head != dl->tail;

	if (any) {
		*report = *oldest;
		memcpy(report->raw, oldest->raw, oldest->size - sizeof(*oldest));
		WRITE_ONCE(dl->tail, dl->tail + 1);
	}
	unlock_deadline(dl, flags);
	return any;
}

/* The timed duration is overdue. Its report comes before the freeze, to explain that. */
static noinline void expire(struct deadline *dl, struct deadline_slot *slot,
			    struct aftermath *after)
{
	struct perf_deadline_report report = slot->begin;

	if (!deadline_can_be_late(dl, report.pid, report.tid, slot->life, &after->nr_walked)) {
		cancel(slot);
		return;
	}

	report.type = PERF_DEADLINE_LATE;
	report.began = event_time(dl, report.began);
	report.time = report.began + dl->attr.threshold_ns;
	add_report(dl, &report, slot->begin.raw, snapshot_takes_trigger(dl->set, &dl->muted_until));

	if (!slot->late_depth) {
		slot->late_depth = slot->timed_depth;
		slot->late_began = report.began;
	}
	slot->timed_depth = 0;

	after->kick = true;
	after->freeze = true;
	after->began = report.began;
	after->cause = (struct perf_snapshot_cause){
		.type = PERF_SNAPSHOT_CAUSE_TRIGGER, .id = report.id,
		.cpu = report.cpu, .pid = report.pid, .tid = report.tid,
	};
}

static noinline void finish(struct deadline *dl, const struct aftermath *after)
{
	struct deadline_stack *stack = &dl->stack;

	/* The freeze goes on in an irq_work here, so its reader finds the stack pending. */
	guard(irqsave)();

	if (after->freeze && snapshot_trigger(dl->set, &after->cause, &dl->muted_until) &&
	    !atomic_xchg(&stack->pending, 1)) {
		stack->tid = after->cause.tid;
		stack->began = after->began;
		snapshot_job_mark(&stack->job);
	}
	irq_work_queue(&dl->irq_work);
}

static __always_inline void describe(struct perf_deadline_report *report,
				     const struct deadline_hit *hit)
{
	report->misc = user_mode(hit->regs) ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL;
	report->pid = hit->pid;
	report->tid = hit->tid;
	report->cpu = raw_smp_processor_id();
	report->id = hit->id;
	report->ip = instruction_pointer(hit->regs);
}

static __always_inline void note_length(struct deadline *dl, s64 length)
{
	struct deadline_counts *counts = raw_cpu_ptr(dl->counts);

	if (unlikely(length > (s64)counts->longest))
		WRITE_ONCE(counts->longest, length);
}

static noinline void end_late(struct deadline *dl, struct deadline_slot *slot,
			      const struct deadline_hit *hit, u64 now)
{
	struct perf_deadline_report report = {
		.type = PERF_DEADLINE_ENDED, .began = slot->late_began, .time = event_time(dl, now),
	};

	describe(&report, hit);
	add_report(dl, &report, hit->raw, false);
	note_length(dl, report.time - report.began);
	slot->late_depth = 0;
}

static __always_inline void end(struct deadline *dl, struct deadline_slot *slot,
				const struct deadline_hit *hit, u64 now, struct aftermath *after)
{
	if (slot->timed_depth && unlikely(now > due_time(dl, slot))) {
		expire(dl, slot, after);
		if (!slot->depth)
			return;
	}

	raw_cpu_inc(dl->counts->ended);
	slot->depth--;
	if (slot->timed_depth > slot->depth) {
		slot->timed_depth = 0;
		note_length(dl, now - slot->begin.began);
	}
	if (unlikely(slot->late_depth > slot->depth)) {
		end_late(dl, slot, hit, now);
		after->kick = true;
	}
}

/* The deadline's lock is held, and the slot is on no list. Returns whether to kick. */
static bool enqueue(struct deadline *dl, struct deadline_slot *slot, u64 due)
{
	timerqueue_init(&slot->timer);
	slot->timer.expires = due;
	timerqueue_add(&dl->queue, &slot->timer);
	slot->queued = true;
	if (dl->armed)
		return false;

	dl->armed = true;
	dl->must_start = true;
	return true;
}

/* Likewise, and its bucket's lock is held too. */
static void free_slot(struct deadline *dl, struct deadline_slot *slot)
{
	hlist_del(&slot->chain);
	list_add(&slot->node, &dl->free);
	dl->nr_used--;
}

/* One that has been reported is the first to make room. This is against the lock order. */
static void evict(struct deadline *dl, struct deadline_bucket *locked)
{
	struct deadline_slot *slot = list_first_entry_or_null(&dl->late, typeof(*slot), node);
	struct deadline_bucket *bucket;

	if (!slot)
		return;

	bucket = bucket_of(dl, slot->key);
	if (bucket != locked && !arch_spin_trylock(&bucket->lock))
		return;

	list_del(&slot->node);
	free_slot(dl, slot);
	if (bucket != locked)
		arch_spin_unlock(&bucket->lock);
}

/* Returns a closed slot for @key that is queued, or NULL. */
static noinline struct deadline_slot *add_slot(struct deadline *dl, struct deadline_bucket *bucket,
					       u64 key, u64 now, struct aftermath *after)
{
	struct deadline_slot *slot;
	unsigned int length = 0;

	/* With ever new keys, this keeps the closed ones from filling the table. */
	hlist_for_each_entry(slot, &bucket->slots, chain) {
		if (slot->queued && (!slot->depth || slot->epoch != atomic_read(&dl->epoch))) {
			/* The timer may be reading it, to find this very bucket. */
			WRITE_ONCE(slot->key, key);
			cancel(slot);
			return slot;
		}
		length++;
	}

	arch_spin_lock(&dl->lock);
	if (list_empty(&dl->free))
		evict(dl, bucket);

	if (list_empty(&dl->free) || length >= CHAIN_MAX) {
		dl->refused++;
		dl->refused_time = event_time(dl, now);
		arch_spin_unlock(&dl->lock);
		return NULL;
	}

	slot = list_first_entry(&dl->free, struct deadline_slot, node);
	list_del(&slot->node);
	dl->nr_used++;
	slot->key = key;
	cancel(slot);
	hlist_add_head(&slot->chain, &bucket->slots);
	after->kick |= enqueue(dl, slot, now + dl->attr.threshold_ns);
	arch_spin_unlock(&dl->lock);
	return slot;
}

static __always_inline void begin(struct deadline *dl, struct deadline_slot *slot,
				  const struct deadline_hit *hit, u64 now)
{
	if (!(dl->attr.flags & PERF_DEADLINE_NESTS) && !slot->timed_depth)
		cancel(slot);
	if (slot->timed_depth) {
		slot->depth += dl->attr.flags & PERF_DEADLINE_NESTS && slot->depth < U32_MAX;
		return;
	}

	slot->timed_depth = ++slot->depth;
	slot->epoch = atomic_read(&dl->epoch);
	slot->life = hit->life;
	slot->begin.began = now;
	slot->begin.raw_size = min(hit->raw_size, dl->attr.raw_size);
	describe(&slot->begin, hit);
	memcpy(slot->begin.raw, hit->raw, slot->begin.raw_size);
}

/* A hit has changed a slot that was late, which the timer no longer looks at. */
static noinline void revive(struct deadline *dl, struct deadline_slot *slot,
			    struct aftermath *after)
{
	if (slot->depth && !slot->timed_depth)
		return;

	arch_spin_lock(&dl->lock);
	list_del(&slot->node);
	if (slot->depth)
		after->kick |= enqueue(dl, slot, due_time(dl, slot));
	else
		free_slot(dl, slot);
	arch_spin_unlock(&dl->lock);
}

/* A dead leader may still be preempted, and then lose its id to a thread that calls exec. */
static bool cannot_wait(const struct task_struct *task)
{
	return task_curr(task) || READ_ONCE(task->exit_state);
}

/* Do what a hit says. Any context, with preemption off. */
void deadline_apply(struct deadline *dl, const struct deadline_hit *hit, u32 actions)
{
	struct deadline_bucket *bucket = bucket_of(dl, hit->key);
	struct aftermath after __uninitialized;
	struct deadline_slot *slot;
	unsigned long flags;
	u64 now;

	/* A panic stops the other CPUs by NMI, perhaps under one of our locks. */
	if (unlikely(atomic_read(&panic_cpu) != PANIC_CPU_INVALID))
		return;

	if (unlikely(!deadline_enter(&flags))) {
		deadline_miss(dl);
		return;
	}

	after.kick = false;
	after.freeze = false;
	after.nr_walked = 0;
	arch_spin_lock(&bucket->lock);
	now = ktime_get_mono_fast_ns();

	hlist_for_each_entry(slot, &bucket->slots, chain) {
		if (slot->key == hit->key)
			break;
	}

	if (slot) {
		if (unlikely(slot->epoch != atomic_read(&dl->epoch)))
			cancel(slot);
		if ((actions & PERF_DEADLINE_END) && slot->depth)
			end(dl, slot, hit, now, &after);
		if (actions & PERF_DEADLINE_CANCEL)
			cancel(slot);
	}

	/*
	 * A thread can be woken before it has gone to sleep, and then just goes on. If it gets
	 * a CPU after this test, the END of that comes after our lock.
	 */
	if ((actions & PERF_DEADLINE_BEGIN) && !(hit->waiter && cannot_wait(hit->waiter))) {
		raw_cpu_inc(dl->counts->begun);
		slot = slot ?: add_slot(dl, bucket, hit->key, now, &after);
		if (slot)
			begin(dl, slot, hit, now);
	}

	if (slot && unlikely(!slot->queued))
		revive(dl, slot, &after);

	arch_spin_unlock(&bucket->lock);
	deadline_leave(flags);

	if (unlikely(after.kick))
		finish(dl, &after);
}

/* The slot is off the queue, and its bucket is locked. */
static void look_at(struct deadline *dl, struct deadline_slot *slot, u64 now,
		    struct aftermath *after)
{
	if (slot->epoch != atomic_read(&dl->epoch))
		cancel(slot);
	if (slot->timed_depth && now >= due_time(dl, slot))
		expire(dl, slot, after);

	arch_spin_lock(&dl->lock);
	slot->queued = false;
	if (slot->timed_depth)
		enqueue(dl, slot, due_time(dl, slot));
	else if (slot->depth)
		list_add_tail(&slot->node, &dl->late);
	else
		free_slot(dl, slot);
	arch_spin_unlock(&dl->lock);
}

static enum hrtimer_restart deadline_timer_fn(struct hrtimer *timer)
{
	struct deadline *dl = container_of(timer, struct deadline, timer);

	for (unsigned int batch = 0, nr_walked = 0; ; batch++) {
		unsigned long flags = lock_deadline(dl);
		struct timerqueue_node *first = timerqueue_getnext(&dl->queue);
		u64 now = ktime_get_mono_fast_ns();
		struct deadline_bucket *bucket;
		struct aftermath after = { };
		struct deadline_slot *slot;

		if (!first || first->expires > now || batch == TIMER_BATCH ||
		    nr_walked >= TIMER_WALK) {
			/* Busy keys are never due at once. Do not take an interrupt for each. */
			if (first)
				hrtimer_set_expires(timer, max_t(u64, first->expires,
								 now + TIMER_PAUSE_NS));
			dl->armed = first;
			unlock_deadline(dl, flags);
			return first ? HRTIMER_RESTART : HRTIMER_NORESTART;
		}

		timerqueue_del(&dl->queue, first);
		slot = container_of(first, struct deadline_slot, timer);
		arch_spin_unlock(&dl->lock);

		/* Another key may take the slot over, but only one of the same bucket. */
		bucket = bucket_of(dl, READ_ONCE(slot->key));
		arch_spin_lock(&bucket->lock);
		look_at(dl, slot, now, &after);
		arch_spin_unlock(&bucket->lock);
		deadline_leave(flags);

		nr_walked += after.nr_walked;
		if (after.kick)
			finish(dl, &after);
	}
}

static void deadline_irq_work_fn(struct irq_work *work)
{
	struct deadline *dl = container_of(work, struct deadline, irq_work);
	unsigned long flags = lock_deadline(dl);
	bool start = dl->must_start;
	ktime_t due = start ? timerqueue_getnext(&dl->queue)->expires : 0;

	dl->must_start = false;
	unlock_deadline(dl, flags);

	if (start)
		hrtimer_start(&dl->timer, due, HRTIMER_MODE_ABS_HARD);

	/*
	 * On PREEMPT_RT a wait queue's lock sleeps. A lazy irq_work would not do: its
	 * thread is bound to this CPU, which the late thread may be hogging.
	 */
	if (READ_ONCE(dl->head) != READ_ONCE(dl->tail))
		snapshot_job_mark(&dl->wake_job);

	snapshot_job_kick(&dl->wake_job);
	snapshot_job_kick(&dl->stack.job);
}

void deadline_get_status(struct deadline *dl, struct perf_deadline_status *status)
{
	unsigned long flags;
	int cpu;

	for_each_possible_cpu(cpu) {
		const struct deadline_counts *counts = per_cpu_ptr(dl->counts, cpu);

		status->begun += READ_ONCE(counts->begun);
		status->ended += READ_ONCE(counts->ended);
		status->longest_ns = max(status->longest_ns, READ_ONCE(counts->longest));
	}
	status->missed = atomic_long_read(&dl->missed);

	flags = lock_deadline(dl);
	status->nr_slots = dl->nr_used;
	status->refused = dl->refused;
	status->refused_time = dl->refused_time;
	status->dropped = dl->dropped;
	unlock_deadline(dl, flags);
}

/* Needs deadline_table_free(), also if it fails. */
int deadline_table_init(struct deadline *dl)
{
	const size_t size = sizeof(struct deadline_slot) + ALIGN(dl->attr.raw_size, sizeof(u64));
	const unsigned int bits = max(ilog2(dl->attr.nr_slots) - 1, 1);
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_NOWARN;

	dl->seed = get_random_u64();
	dl->bucket_shift = 64 - bits;
	dl->lock = (arch_spinlock_t)__ARCH_SPIN_LOCK_UNLOCKED;
	INIT_LIST_HEAD(&dl->free);
	INIT_LIST_HEAD(&dl->late);
	timerqueue_init_head(&dl->queue);
	hrtimer_setup(&dl->timer, deadline_timer_fn, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
	dl->irq_work = IRQ_WORK_INIT_HARD(deadline_irq_work_fn);

	dl->counts = alloc_percpu_gfp(struct deadline_counts, gfp);
	dl->reports = kvcalloc(NR_REPORTS, deadline_report_size(dl), gfp);
	dl->buckets = kvcalloc(BIT(bits), sizeof(*dl->buckets), gfp);
	dl->slots = kvcalloc(dl->attr.nr_slots, size, gfp);
	if (!dl->counts || !dl->reports || !dl->buckets || !dl->slots)
		return -ENOMEM;

	for (unsigned int i = 0; i < BIT(bits); i++)
		dl->buckets[i].lock = (arch_spinlock_t)__ARCH_SPIN_LOCK_UNLOCKED;

	for (unsigned int i = 0; i < dl->attr.nr_slots; i++) {
		list_add_tail(&((struct deadline_slot *)(dl->slots + i * size))->node, &dl->free);
		cond_resched();
	}
	return 0;
}

/* It can run on two CPUs at once, and irq_work_sync() waits only for the first to end. */
static void wait_for_irq_work(struct deadline *dl)
{
	irq_work_sync(&dl->irq_work);
	synchronize_rcu();
}

/* No hit can come any more. */
void deadline_table_free(struct deadline *dl)
{
	/* The irq_work starts the timer only for a hit, but the timer raises it too. */
	wait_for_irq_work(dl);
	hrtimer_cancel(&dl->timer);
	wait_for_irq_work(dl);

	kvfree(dl->slots);
	kvfree(dl->buckets);
	kvfree(dl->reports);
	free_percpu(dl->counts);
}
