// SPDX-License-Identifier: GPL-2.0
/*
 * One account of each thread, from four that overlap. In order of trust:
 *
 * 1. The long waits that the wait filter has let through, and the waits for a CPU that end them.
 * 2. The context switches, outside the holes.
 * 3. The wait filter's sums of what was too short.
 * 4. The clock's samples.
 */
#include <linux/time64.h>

#include "snapshot/model/model.h"

/* A sampled wait stands for no short ones that are further away. */
#define STANDS_FOR_NS	(2ULL * NSEC_PER_SEC)

/* A stack that the recorder reads is a little later than its sample says. */
#define READ_LATE_NS	(5 * NSEC_PER_MSEC)

static void append(struct model *model, struct strbuf *layer,
		   struct model_interval interval, u64 from, u64 to)
{
	const struct model_interval *end = snapshot_array__end(layer);

	interval.from = layer->len ? max(from, end[-1].to) : from;
	interval.to = to;
	if (interval.from < interval.to)
		model__add(model, layer, &interval, sizeof(interval));
}

/* Fill the gaps of @top from @under, which is used up. */
static void underlay(struct model *model, struct strbuf *top, struct strbuf *under)
{
	const struct model_interval *upper = (void *)top->buf, *lower;
	const struct model_interval *end = snapshot_array__end(top);
	struct strbuf all = { };

	snapshot_array__for_each(under, lower) {
		for (; upper < end && upper->from < lower->to; upper++) {
			append(model, &all, *lower, lower->from, upper->from);
			append(model, &all, *upper, upper->from, upper->to);
		}
		append(model, &all, *lower, lower->from, lower->to);
	}
	for (; upper < end; upper++)
		append(model, &all, *upper, upper->from, upper->to);

	strbuf_release(top);
	strbuf_release(under);
	*top = all;
}

static u64 time_of(const struct model_account *account, u64 ago)
{
	return account->time - min(account->time, ago);
}

static struct model_interval wait_of(const struct model *model,
				     const struct model_account *account)
{
	const struct snapshot_wait *wait = &account->wait;
	long waker = 0;

	if (wait->id)
		hashmap__find(&model->wakers, model_wait_key(wait), &waker);

	return (struct model_interval){
		.from = time_of(account, wait->slept),
		.to = time_of(account, wait->woken),
		.waiting = 1,
		.own = account->own,
		.waker = waker,
		.cpu = account->cpu,
		.last_cpu = wait->tid ? (int)wait->cpu : -1,
		.state = wait->state & SNAPSHOT_TASK_STOPPED ? SNAPSHOT_STATE_STOPPED :
			 wait->state & SNAPSHOT_TASK_NOLOAD  ? SNAPSHOT_STATE_PARKED :
			 wait->state & SNAPSHOT_TASK_BLOCKED ? SNAPSHOT_STATE_BLOCKED :
							       SNAPSHOT_STATE_SLEEPING,
		.open = wait->kind == SNAPSHOT_WAIT_ASLEEP,
	};
}

static bool samples_short_wait(const struct model_account *account)
{
	const struct snapshot_wait *wait = &account->wait;

	return wait->id && wait->slept - wait->woken < SNAPSHOT_WAIT_NS;
}

static void add_account(struct model *model, const struct model_account *account,
			const struct model_account *sampled, struct strbuf *exact,
			struct strbuf *sums)
{
	const struct snapshot_wait *wait = &account->wait;
	const u64 since = time_of(account, wait->since), busy = time_of(account, wait->busy);
	struct model_interval last = wait_of(model, account), mix = { };
	const u64 awake = last.from - min_t(u64, last.from, (since + wait->waited));
	const float queued = awake > wait->queued ? (float)wait->queued / awake : !!wait->queued;

	if (sampled && llabs((s64)(sampled->time - account->time)) < (s64)STANDS_FOR_NS)
		mix = wait_of(model, sampled);
	mix.cpu = account->cpu;
	mix.last_cpu = last.last_cpu;
	mix.open = false;

	/* Only a single wait has all of an interval. */
	mix.waiting = busy > since ? min(0.999f, (float)wait->waited / (busy - since)) : 0;
	mix.runnable = (1 - mix.waiting) * queued;
	append(model, sums, mix, since, busy);
	mix.waiting = 0;
	mix.runnable = min(0.999f, queued);
	append(model, sums, mix, busy, last.from);

	if (!wait->id && !last.open && mix.own &&
	    model__sample(model, mix.own)->stack ==
	    model__sample(model, last.own)->stack)
		last.waker = mix.waker;
	append(model, wait->id && last.waker ? exact : sums, last, last.from, last.to);

	last.waiting = 0;
	last.runnable = 1;
	last.preempted = !wait->state && wait->tid;
	last.open = wait->kind == SNAPSHOT_WAIT_RUNNABLE;
	append(model, exact, last, last.to, account->time);
}

/* The sampled wait that stands for an account's short ones is the next, or else the last. */
static void add_accounts(struct model *model, const struct model_thread *thread,
			 struct strbuf *exact, struct strbuf *sums)
{
	const struct model_account *end = snapshot_array__end(&thread->accounts);
	const struct model_account *account, *next = NULL, *previous = NULL;

	snapshot_array__for_each(&thread->accounts, account) {
		if (!next || next < account) {
			previous = next;
			for (next = account; next < end && !samples_short_wait(next); next++)
				;
		}
		add_account(model, account, next < end ? next : previous, exact, sums);
	}
}

static bool are_alike(const struct model_sample *a, const struct model_sample *b)
{
	return a->in_hardirq == b->in_hardirq && a->in_softirq == b->in_softirq &&
	       (model_sample__in_irq(a) || a->thread == b->thread);
}

/* The switches have no stacks. Those of a sampled wait serve for others that are like it. */
static void borrow_stacks(const struct model *model, struct model_interval *wait,
			  const struct strbuf *sums)
{
	const u64 middle = wait->from + (wait->to - wait->from) / 2;
	const struct model_interval *mix = snapshot_array__after(sums, sizeof(*mix), middle);
	const struct model_sample *waker = model__sample(model, wait->waker);

	if ((void *)mix == snapshot_array__end(sums) || mix->from > middle || !mix->waiting)
		return;

	if (wait->implied && mix->waiting == 1) {
		wait->state = mix->state;
		wait->from = mix->from;
	}
	if (wait->own || mix->state != wait->state ||
	    (mix->waiting < 1 && !are_alike(waker, model__sample(model, mix->waker))))
		return;

	wait->own = mix->own;
	if (mix->waker && model_sample__in_irq(waker))
		wait->waker = mix->waker;
}

static void add_switched(struct model *model, const struct model_thread *thread,
			 struct strbuf *layer, const struct strbuf *sums)
{
	struct model_interval *interval;

	snapshot_array__for_each(&thread->switched, interval) {
		const struct model_hole *hole = model__last_hole(model, interval->from,
								 interval->to);

		/* What a thread did in a hole, no later event can tell. */
		if (hole ? !model->all_switches || hole->to >= interval->to || interval->open :
			   interval->implied)
			continue;

		if (hole) {
			interval->from = hole->to;
			interval->own = 0;
			interval->state = SNAPSHOT_STATE_SLEEPING;
			interval->implied = true;
		}
		if (interval->waiting)
			borrow_stacks(model, interval, sums);
		append(model, layer, *interval, interval->from, interval->to);
	}
}

static void attach_task_stacks(const struct model_thread *thread)
{
	const struct model_tick *read;
	struct model_interval *wait;

	snapshot_array__for_each(&thread->task_stacks, read) {
		wait = snapshot_array__after(&thread->intervals, sizeof(*wait), read->time - 1);
		if ((void *)wait != snapshot_array__end(&thread->intervals) && wait->waiting == 1 &&
		    !wait->own && wait->from <= read->time &&
		    (wait->open || wait->to > read->time + READ_LATE_NS))
			wait->own = read->sample;
	}
}

void model__make_intervals(struct model *model)
{
	const struct model_tick *tick;
	struct model_thread *thread;

	list_for_each_entry(thread, &model->threads, node) {
		struct strbuf switched = { }, sums = { }, ticked = { };

		add_accounts(model, thread, &thread->intervals, &sums);
		add_switched(model, thread, &switched, &sums);
		snapshot_array__for_each(&thread->ticks, tick) {
			const int cpu = model__sample(model, tick->sample)->cpu;

			append(model, &ticked, (struct model_interval){ .cpu = cpu },
			       tick->time - min(tick->time, model->tick_ns), tick->time);
		}

		underlay(model, &thread->intervals, &switched);
		underlay(model, &thread->intervals, &sums);
		underlay(model, &thread->intervals, &ticked);
		attach_task_stacks(thread);
		strbuf_release(&thread->switched);
		strbuf_release(&thread->accounts);
	}
}
