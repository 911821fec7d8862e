// SPDX-License-Identifier: GPL-2.0
/*
 * One account of each thread, from four that overlap. In order of trust:
 *
 * 1. The long waits that the gate has let through, and the waits for a CPU that end them.
 * 2. The context switches, outside the holes.
 * 3. The gate's sums of what was too short.
 * 4. The clock's samples.
 */
#include <linux/time64.h>

#include "snapshot/why/model.h"

/* A sampled wait stands for no short ones that are further away. */
#define STANDS_FOR_NS	(2ULL * NSEC_PER_SEC)

/* A stack that the recorder reads is a little later than its sample says. */
#define STILL_LATE_NS	(5 * NSEC_PER_MSEC)

static void append(struct snapshot_model *model, struct strbuf *layer,
		   struct snapshot_stretch stretch, u64 from, u64 to)
{
	const struct snapshot_stretch *end = snapshot_array__end(layer);

	stretch.from = layer->len ? max(from, end[-1].to) : from;
	stretch.to = to;
	if (stretch.from < stretch.to)
		snapshot_model__add(model, layer, &stretch, sizeof(stretch));
}

/* Fill the gaps of @top from @under, which is used up. */
static void underlay(struct snapshot_model *model, struct strbuf *top, struct strbuf *under)
{
	const struct snapshot_stretch *upper = (void *)top->buf, *lower;
	const struct snapshot_stretch *end = snapshot_array__end(top);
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

static u64 time_of(const struct snapshot_account *account, u64 ago)
{
	return account->time - min(account->time, ago);
}

static struct snapshot_stretch wait_of(const struct snapshot_model *model,
				       const struct snapshot_account *account)
{
	const struct snapshot_wait *wait = &account->wait;
	long waker = 0;

	if (wait->id)
		hashmap__find(&model->wakers, snapshot_wait__key(wait), &waker);

	return (struct snapshot_stretch){
		.from = time_of(account, wait->slept), .to = time_of(account, wait->woken),
		.waiting = 1, .own = account->own, .waker = waker,
		.cpu = account->cpu, .last_cpu = wait->tid ? (int)wait->cpu : -1,
		.state = wait->state & SNAPSHOT_TASK_STOPPED ? SNAPSHOT_STOPPED :
			 wait->state & SNAPSHOT_TASK_NOLOAD ? SNAPSHOT_PARKED :
			 wait->state & SNAPSHOT_TASK_BLOCKED ? SNAPSHOT_BLOCKED : SNAPSHOT_SLEEPING,
		.open = wait->kind == SNAPSHOT_WAIT_ASLEEP,
	};
}

static bool samples_short_wait(const struct snapshot_account *account)
{
	const struct snapshot_wait *wait = &account->wait;

	return wait->id && wait->slept - wait->woken < SNAPSHOT_WAIT_NS;
}

static void add_account(struct snapshot_model *model, const struct snapshot_account *account,
			const struct snapshot_account *sampled, struct strbuf *exact,
			struct strbuf *sums)
{
	const struct snapshot_wait *wait = &account->wait;
	const u64 since = time_of(account, wait->since), busy = time_of(account, wait->busy);
	struct snapshot_stretch last = wait_of(model, account), mix = { };
	const u64 awake = last.from - min_t(u64, last.from, (since + wait->waited));
	const float queued = awake > wait->queued ? (float)wait->queued / awake : !!wait->queued;

	if (sampled && llabs((s64)(sampled->time - account->time)) < (s64)STANDS_FOR_NS)
		mix = wait_of(model, sampled);
	mix.cpu = account->cpu;
	mix.last_cpu = last.last_cpu;
	mix.open = false;

	/* Only a single wait has all of a stretch. */
	mix.waiting = busy > since ? min(0.999f, (float)wait->waited / (busy - since)) : 0;
	mix.runnable = (1 - mix.waiting) * queued;
	append(model, sums, mix, since, busy);
	mix.waiting = 0;
	mix.runnable = min(0.999f, queued);
	append(model, sums, mix, busy, last.from);

	if (!wait->id && !last.open && mix.own &&
	    snapshot_model__sighting(model, mix.own)->stack ==
	    snapshot_model__sighting(model, last.own)->stack)
		last.waker = mix.waker;
	append(model, wait->id && last.waker ? exact : sums, last, last.from, last.to);

	last.waiting = 0;
	last.runnable = 1;
	last.preempted = !wait->state && wait->tid;
	last.open = wait->kind == SNAPSHOT_WAIT_RUNNABLE;
	append(model, exact, last, last.to, account->time);
}

/* The sampled wait that stands for an account's short ones is the next, or else the last. */
static void add_accounts(struct snapshot_model *model, const struct snapshot_life *life,
			 struct strbuf *exact, struct strbuf *sums)
{
	const struct snapshot_account *end = snapshot_array__end(&life->accounts);
	const struct snapshot_account *account, *next = NULL, *previous = NULL;

	snapshot_array__for_each(&life->accounts, account) {
		if (!next || next < account) {
			previous = next;
			for (next = account; next < end && !samples_short_wait(next); next++)
				;
		}
		add_account(model, account, next < end ? next : previous, exact, sums);
	}
}

static bool are_alike(const struct snapshot_sighting *a, const struct snapshot_sighting *b)
{
	const u32 irq = a->marks & SNAPSHOT_MARK_IRQ;

	return irq == (b->marks & SNAPSHOT_MARK_IRQ) && (irq || a->life == b->life);
}

/* The switches have no stacks. Those of a sampled wait serve for others that are like it. */
static void borrow_stacks(const struct snapshot_model *model, struct snapshot_stretch *wait,
			  const struct strbuf *sums)
{
	const u64 middle = wait->from + (wait->to - wait->from) / 2;
	const struct snapshot_stretch *mix = snapshot_array__after(sums, sizeof(*mix), middle);
	const struct snapshot_sighting *waker = snapshot_model__sighting(model, wait->waker);

	if ((void *)mix == snapshot_array__end(sums) || mix->from > middle || !mix->waiting)
		return;

	if (wait->implied && mix->waiting == 1) {
		wait->state = mix->state;
		wait->from = mix->from;
	}
	if (wait->own || mix->state != wait->state ||
	    (mix->waiting < 1 && !are_alike(waker, snapshot_model__sighting(model, mix->waker))))
		return;

	wait->own = mix->own;
	if (mix->waker && (waker->marks & SNAPSHOT_MARK_IRQ))
		wait->waker = mix->waker;
}

static void add_switched(struct snapshot_model *model, const struct snapshot_life *life,
			 struct strbuf *layer, const struct strbuf *sums)
{
	struct snapshot_stretch *stretch;

	snapshot_array__for_each(&life->switched, stretch) {
		const struct snapshot_hole *hole = snapshot_model__last_hole(model, stretch->from,
									     stretch->to);

		/* What a thread did in a hole, no later event can tell. */
		if (hole ? !model->all_switches || hole->to >= stretch->to || stretch->open :
			   stretch->implied)
			continue;

		if (hole) {
			stretch->from = hole->to;
			stretch->own = 0;
			stretch->state = SNAPSHOT_SLEEPING;
			stretch->implied = true;
		}
		if (stretch->waiting)
			borrow_stacks(model, stretch, sums);
		append(model, layer, *stretch, stretch->from, stretch->to);
	}
}

static void attach_stills(const struct snapshot_life *life)
{
	const struct snapshot_tick *still;
	struct snapshot_stretch *wait;

	snapshot_array__for_each(&life->stills, still) {
		wait = snapshot_array__after(&life->stretches, sizeof(*wait), still->time - 1);
		if ((void *)wait != snapshot_array__end(&life->stretches) && wait->waiting == 1 &&
		    !wait->own && wait->from <= still->time &&
		    (wait->open || wait->to > still->time + STILL_LATE_NS))
			wait->own = still->sighting;
	}
}

/* Only a futex has an address, which means something only in its process. */
static long lock_key(const struct snapshot_sighting *waiter)
{
	if (!waiter->lock || !waiter->life)
		return 0;
	return waiter->marks & SNAPSHOT_MARK_FUTEX ? waiter->lock * 4194319 + waiter->life->pid : 0;
}

const struct strbuf *snapshot_model__handovers(const struct snapshot_model *model,
					       const struct snapshot_sighting *waiter)
{
	return snapshot_id_map__find(&model->locks, lock_key(waiter));
}

static void add_handovers(struct snapshot_model *model, struct snapshot_life *life)
{
	const struct snapshot_stretch *wait;

	snapshot_array__for_each(&life->stretches, wait) {
		const struct snapshot_sighting *waker =
			snapshot_model__sighting(model, wait->waker);
		const struct snapshot_handover handover = { wait->to, life, waker->life };
		const long key = lock_key(snapshot_model__sighting(model, wait->own));
		struct strbuf *all;

		if (!key || wait->waiting < 1 || !waker->life || (waker->marks & SNAPSHOT_MARK_IRQ))
			continue;

		all = snapshot_id_map__findnew(&model->locks, key, sizeof(*all));
		if (all)
			snapshot_model__add(model, all, &handover, sizeof(handover));
	}
}

static void sort_handovers(struct snapshot_model *model)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&model->locks), entry, bucket)
		snapshot_array__sort(entry->pvalue, sizeof(struct snapshot_handover));
}

void snapshot_model__make_stretches(struct snapshot_model *model)
{
	const struct snapshot_tick *tick;
	struct snapshot_life *life;

	list_for_each_entry(life, &model->lives, node) {
		struct strbuf switched = { }, sums = { }, ticked = { };

		add_accounts(model, life, &life->stretches, &sums);
		add_switched(model, life, &switched, &sums);
		snapshot_array__for_each(&life->ticks, tick) {
			const int cpu = snapshot_model__sighting(model, tick->sighting)->cpu;

			append(model, &ticked, (struct snapshot_stretch){ .cpu = cpu },
			       tick->time - min(tick->time, model->tick_ns), tick->time);
		}

		underlay(model, &life->stretches, &switched);
		underlay(model, &life->stretches, &sums);
		underlay(model, &life->stretches, &ticked);
		attach_stills(life);
		add_handovers(model, life);
		strbuf_release(&life->switched);
		strbuf_release(&life->accounts);
	}
	sort_handovers(model);
}
