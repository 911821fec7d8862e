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

/* A sampled wait stands for no others that are further away, unless the threshold has risen. */
#define STANDS_FOR_NS	(2ULL * NSEC_PER_SEC)

/* While the budget lasts, no sum of waits comes near this. */
#define COARSE_NS	(4 * SNAPSHOT_WAIT_NS)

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

static bool stands_for_others(const struct model_account *account)
{
	const struct snapshot_wait *wait = &account->wait;

	return wait->id && (wait->slept - wait->woken < SNAPSHOT_WAIT_NS ||
			    account->sums.reason == SNAPSHOT_REASON_SUM);
}

static bool is_near(const struct model_account *sampled, const struct model_account *account)
{
	const u64 reach = max(STANDS_FOR_NS, 2ULL * sampled->sums.threshold);

	return max(sampled->time, account->time) - min(sampled->time, account->time) < reach;
}

/* The list of threads does not say how many waits there were, but @sampled is like them. */
static u32 mean_us(const struct model_account *account, const struct model_interval *sampled)
{
	const u64 ns = account->sums.nr_waits ? account->wait.waited / account->sums.nr_waits :
						sampled->to - sampled->from;

	return min_t(u64, ns / NSEC_PER_USEC + 1, UINT32_MAX);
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

	if (sampled && is_near(sampled, account))
		mix = wait_of(model, sampled);
	if (wait->waited > COARSE_NS)
		mix.coarse_us = mean_us(account, &mix);
	mix.cpu = account->cpu;
	mix.last_cpu = last.last_cpu;
	mix.open = false;

	/* Only a single wait has all of an interval. */
	mix.waiting = busy > since ? min(0.999f, (float)wait->waited / (busy - since)) : 0;
	mix.runnable = (1 - mix.waiting) * queued;
	append(model, sums, mix, since, busy);
	mix.waiting = 0;
	mix.coarse_us = 0;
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

	/*
	 * The filter takes a sleep with no waking for one that was woken as it began. If it was
	 * long, it is more likely that the kernel has skipped the filter for the real waking.
	 */
	if (!wait->state || wait->slept != wait->woken || wait->woken < SNAPSHOT_WAIT_NS)
		append(model, exact, last, last.to, account->time);
}

/* The sampled wait that stands for an account's others is the next, or else the last. */
static void add_accounts(struct model *model, const struct model_thread *thread,
			 struct strbuf *exact, struct strbuf *sums)
{
	const struct model_account *end = snapshot_array__end(&thread->accounts);
	const struct model_account *account, *next = NULL, *previous = NULL;

	snapshot_array__for_each(&thread->accounts, account) {
		if (!next || next < account) {
			previous = next;
			for (next = account; next < end && !stands_for_others(next); next++)
				;
		}
		add_account(model, account, next < end && is_near(next, account) ? next : previous,
			    exact, sums);
	}
}

static bool are_alike(const struct model_sample *a, const struct model_sample *b)
{
	return a->in_hardirq == b->in_hardirq && a->in_softirq == b->in_softirq &&
	       (model_sample__in_irq(a) || a->thread == b->thread);
}

/* The switches have no stacks. Those of a sampled wait serve for others that are like it. */
static void borrow_stacks(struct model *model, struct model_interval *wait,
			  const struct strbuf *sums)
{
	const u64 middle = wait->from + (wait->to - wait->from) / 2;
	const struct model_interval *mix = snapshot_array__after(sums, sizeof(*mix), middle);
	struct model_sample *waker = (struct model_sample *)model->samples.buf + wait->waker;
	const struct model_sample *like;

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
	if (!mix->waker || !model_sample__in_irq(waker))
		return;

	/* A packet for this machine is delivered by its sender, who may be another this time. */
	like = model__sample(model, mix->waker);
	if (like->kernel && like->kernel->raised_here && waker->thread != like->thread)
		waker->kernel = like->kernel;
	else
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

		if (hole && interval->woken_again) {
			interval->waiting = 1;
			interval->runnable = 0;
			interval->preempted = false;
		}

		/* Nothing but a switch from the CPU or a waking shows that a thread is runnable. */
		if (interval->runnable &&
		    (interval->implied || (hole && interval->from == thread->born)))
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

/* The wait that @thread was in when the recorder looked at it, or NULL. */
static struct model_interval *wait_at(const struct model_thread *thread, u64 time)
{
	struct model_interval *wait = (void *)model_thread__at(thread, time - 1);
	struct model_interval *end = snapshot_array__end(&thread->intervals);

	if (!wait && thread->intervals.len && end[-1].open)
		wait = end - 1;
	if (!wait || wait->waiting < 1 || wait->from > time)
		return NULL;
	return wait->open || wait->to > time + MODEL_READ_LATE_NS ? wait : NULL;
}

/* The switches go on for a moment after the filter has listed a wait as open. */
static void join_open_waits(struct model_thread *thread)
{
	struct model_interval *end = snapshot_array__end(&thread->intervals);

	while (snapshot_array__nr(&thread->intervals, *end) > 1 && end[-1].open && end[-2].open &&
	       end[-1].waiting == end[-2].waiting) {
		end[-2].to = end[-1].to;
		thread->intervals.len -= sizeof(*end);
		end--;
	}
}

static void attach_task_stacks(const struct model_thread *thread)
{
	const struct model_tick *read;
	struct model_interval *wait;

	snapshot_array__for_each(&thread->task_stacks, read) {
		wait = wait_at(thread, read->time);
		if (wait && !wait->own)
			wait->own = read->sample;
	}
}

/* The sample of the thread's last wait at @site, or 0. */
static u32 last_wait_at(const struct model *model, const struct model_thread *thread, u64 site)
{
	const struct model_interval *wait = snapshot_array__end(&thread->intervals);

	while (site && (char *)wait-- > thread->intervals.buf) {
		if (model__sample(model, wait->own)->site == site)
			return wait->own;
	}
	return 0;
}

/* An inspection has the kernel's stack and the registers. The program's frames must be borrowed. */
static void attach_seen_wait(struct model *model, struct model_thread *thread,
			     const struct model_seen_wait *seen)
{
	struct model_interval *wait = wait_at(thread, seen->time);
	const struct model_sample now = *model__sample(model, seen->sample);
	struct model_sample merged;
	u32 earlier;

	if (!wait || model__sample(model, wait->own)->site)
		return;

	earlier = last_wait_at(model, thread, now.site);
	merged = *model__sample(model, wait->own ?: earlier ?: seen->sample);
	if (earlier) {
		merged.stack = model__sample(model, earlier)->stack;
		merged.place = model__sample(model, earlier)->place;
	}
	if (!wait->own && now.kernel)
		merged.kernel = now.kernel;
	merged.argument = now.argument;
	merged.site = now.site;
	wait->own = model__add_sample(model, merged);
}

/* The filter lists every thread that has left a CPU since the recorder began. This one has not. */
static void add_old_wait(struct model *model, struct model_thread *thread)
{
	const struct model_seen_wait *end = snapshot_array__end(&thread->seen_waits);

	if (thread->intervals.len || !thread->seen_waits.len || thread->born || thread->exited ||
	    !model->profile || !model__has_wait_stacks(model) || model->other_pids ||
	    model->profile->untracked)
		return;

	append(model, &thread->intervals, (struct model_interval){
		.waiting = 1, .cpu = -1, .last_cpu = -1, .state = end[-1].state, .open = true,
		.implied = true,
	}, model->first, model->end);
}

void model__make_intervals(struct model *model)
{
	const struct model_seen_wait *seen;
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
		join_open_waits(thread);
		add_old_wait(model, thread);
		attach_task_stacks(thread);
		snapshot_array__for_each(&thread->seen_waits, seen)
			attach_seen_wait(model, thread, seen);
		strbuf_release(&thread->switched);
		strbuf_release(&thread->accounts);
	}
}
