// SPDX-License-Identifier: GPL-2.0
/*
 * Explaining a thread's time: following each wait to its waker, and that one's in turn, until a
 * cause claims it. The result is a tree.
 */
#include <errno.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "snapshot/why/locks.h"
#include "snapshot/why/why.h"

/* So many time-outs in a row, on a futex, are not a sleep but a wait for something. */
#define POLLS_MIN	3
#define POLLS_MAX	16384
#define BETWEEN_NS	NSEC_PER_MSEC

/* Fewer samples than this say nothing. */
#define TICKS_MIN	3
#define EXPECTED_MIN	8

struct walk {
	struct why *why;
	struct model *model;
	struct why_blame *parent;
	struct model_thread *thread;
	double weight;			/* the share of this time in which the victim waited */
	unsigned int depth;
	u64 horizon;			/* what ends later has held up nobody */
};

/* What a cause is offered, and where that goes in the tree. */
struct offer {
	struct why_runnable runnable;
	const struct walk *walk;
	const struct why_cause *cause;
	u64 from, to;
};

static void explain(struct walk walk, u64 from, u64 to);

/* The one that is found moves to the front, as there may be thousands of wakers. */
static struct why_blame *findnew(const struct walk *walk, struct why_finding finding)
{
	struct why_blame **link = &walk->parent->child, *blame;

	for (; (blame = *link); link = &blame->sibling) {
		if (blame->thread == walk->thread && blame->finding.cause == finding.cause &&
		    blame->finding.missing == finding.missing &&
		    blame->finding.other == finding.other)
			break;
	}
	if (blame)
		*link = blame->sibling;
	else
		blame = zalloc(sizeof(*blame));
	if (!blame) {
		walk->model->err = -ENOMEM;
		return NULL;
	}

	blame->parent = walk->parent;
	blame->sibling = walk->parent->child;
	blame->thread = walk->thread;
	blame->finding = finding;
	walk->parent->child = blame;
	return blame;
}

static struct why_blame *charge(const struct walk *walk, struct why_finding finding,
				const struct model_interval *interval, u64 from, u64 to,
				double share)
{
	const double ns = walk->weight * share * (to - from);
	struct why_blame *blame = from < to && ns >= 1 ? findnew(walk, finding) : NULL;
	struct model_interval piece = *interval;

	if (!blame)
		return NULL;

	piece.from = from;
	piece.to = to;
	model__add(walk->model, &blame->pieces, &piece, sizeof(piece));
	blame->ns += ns;

	/* One with a stack is worth more than a longer one without. */
	if (!!interval->own > !!blame->longest.own ||
	    (!!interval->own == !!blame->longest.own && ns > blame->longest_ns)) {
		blame->longest = *interval;
		blame->longest_ns = ns;
	}
	return blame;
}

static void charge_unseen(const struct walk *walk, u64 from, u64 to)
{
	const struct model_interval none = { to, from, .cpu = -1, .last_cpu = -1 };

	charge(walk, (struct why_finding){ .missing = &why_missing_activity }, &none, from, to, 1);
}

/* For running time of which no sample tells more. */
static struct why_finding plain_running(const struct model *model)
{
	return (struct why_finding){ .cause = why__cause_of_tick(model__sample(model, 0)) };
}

static bool is_on_path(const struct walk *walk, const struct model_thread *thread)
{
	for (const struct why_blame *blame = walk->parent; blame; blame = blame->parent) {
		if (blame->thread == thread)
			return true;
	}
	return thread == walk->thread;
}

static void follow(struct walk walk, const struct model_interval *wait,
		   struct model_thread *other, u64 from, u64 to, double share)
{
	struct why_finding finding = { .other = other };

	/*
	 * A wait that has ended was no deadlock, so two threads did not wait for each other at
	 * once. If a mix of short waits is part of the circle, this is the part of it that was no
	 * wait. Otherwise the file contradicts itself.
	 */
	if (is_on_path(&walk, other) && walk.weight * share < 1)
		finding = plain_running(walk.model);
	else if (is_on_path(&walk, other))
		finding = (struct why_finding){ .missing = &why_missing_order };
	else if (walk.depth == WHY_DEPTH_MAX)
		finding = (struct why_finding){ .missing = &why_missing_depth };

	walk.parent = charge(&walk, finding, wait, from, to, share);
	if (!walk.parent || !finding.other)
		return;

	walk.thread = other;
	walk.weight *= share;
	walk.depth++;
	walk.horizon = max(wait->to, to);
	explain(walk, from, to);
}

/* The last wait of @thread's for @lock that a thread has ended between @from and @to. */
static const struct model_interval *queued_for(const struct model *model,
					       const struct model_thread *thread, u64 lock,
					       u64 from, u64 to)
{
	const struct model_interval *first = (void *)thread->intervals.buf, *wait;

	wait = snapshot_array__after(&thread->intervals, sizeof(*wait), to - 1);
	while (lock && wait-- > first && wait->to > from) {
		if (wait->waiting == 1 &&
		    why_locks__id(model__sample(model, wait->own)) == lock)
			return why__judge_wait(model, wait).other ? wait : NULL;
	}
	return NULL;
}

/*
 * Each time that a thread is woken from a lock, that has changed hands. So whoever ends a wait
 * for it is to blame only since the last such time, and the time before that goes to the waker
 * of then.
 */
static void follow_queue(struct walk walk, const struct model_interval *wait,
			 struct model_thread *waker, u64 from, u64 to, double share)
{
	const struct model_sample *own = model__sample(walk.model, wait->own);
	const struct strbuf *handovers = share == 1 ? why_locks__handovers(walk.why, own) :
						      NULL;
	const struct why_handover *next;
	const struct model_interval *ahead;

	/* Of any other lock there is no address, so only a waker that queued likewise counts. */
	while (share == 1 && !handovers &&
	       (ahead = queued_for(walk.model, waker, why_locks__id(own), from, to))) {
		follow(walk, wait, waker, ahead->to, to, share);
		waker = why__judge_wait(walk.model, ahead).other;
		to = ahead->to;
	}

	if (handovers) {
		snapshot_array__for_each_after(handovers, next, from) {
			if (next->time >= wait->to || from >= to)
				break;
			if (next->waiter == walk.thread || is_on_path(&walk, next->waker))
				continue;

			follow(walk, wait, next->waker, from, min(next->time, to), share);
			from = next->time;
		}
	}
	follow(walk, wait, waker, from, to, share);
}

static void charge_wait(struct walk walk, const struct model_interval *wait,
			struct why_finding finding, u64 from, u64 to, double share)
{
	if (finding.other)
		follow_queue(walk, wait, finding.other, from, to, share);
	else
		charge(&walk, finding, wait, from, to, share);
}

void why_runnable__take(struct why_runnable *runnable, double share,
			const struct why_missing *missing)
{
	const struct offer *offer = container_of(runnable, struct offer, runnable);

	charge(offer->walk, (struct why_finding){ offer->cause, missing, NULL }, runnable->interval,
	       offer->from, offer->to, runnable->left * share);
	runnable->left *= 1 - share;
}

static void charge_awake(const struct walk *walk, const struct model_interval *interval, u64 from,
			 u64 to)
{
	struct offer offer = {
		{ walk->why, walk->model, walk->thread, interval, interval->runnable },
		walk, NULL, from, to,
	};

	charge(walk, plain_running(walk->model), interval, from, to,
	       1 - interval->waiting - interval->runnable);
	why_causes__for_each(offer.cause) {
		if (offer.cause->claim_runnable && offer.runnable.left)
			offer.cause->claim_runnable(&offer.runnable);
	}

	/* What no cause has taken was a wait for a CPU that seemed idle. */
	why_runnable__take(&offer.runnable, 1, &why_missing_cpu);
}

/*
 * Time-outs under one stack, with little running between them, are one wait. Returns its last
 * interval, or NULL if @first does not begin such a series.
 */
static const struct model_interval *last_poll(const struct walk *walk,
					      const struct model_interval *first,
					      struct why_finding *finding)
{
	const struct model_sample *own = model__sample(walk->model, first->own);
	const struct model_interval *end = snapshot_array__end(&walk->thread->intervals);
	const struct model_interval *last = first, *next;
	unsigned int polls = 1;
	double between = 0;

	if (!why_cause__has(finding->cause, WHY_TIMEOUT) || !why_locks__is_futex(own) ||
	    first->waiting + first->runnable < 0.8)
		return NULL;

	for (next = first + 1; next < end && next - first < POLLS_MAX; next++) {
		const u64 stack = model__sample(walk->model, next->own)->stack;
		const u64 ns = next->to - next->from;
		struct why_finding cause;
		bool same = stack == own->stack;

		/* One that was too short for a stack fits in if it is no longer than these. */
		same |= !next->own && polls >= POLLS_MIN &&
			next->state == SNAPSHOT_STATE_SLEEPING && ns < SNAPSHOT_WAIT_NS &&
			ns < 2 * (last->to - first->from) / polls;
		between += next->from - next[-1].to +
			   ns * (1 - next->runnable - (same ? next->waiting : 0));
		if (between > BETWEEN_NS || next->to > walk->horizon)
			break;
		if (!same || !next->waiting)
			continue;

		cause = why__judge_wait(walk->model, next);
		if (cause.other && next->waiting == 1) {
			*finding = cause;
			return next;
		}
		last = next;
		between = 0;
		polls++;
	}
	if (polls < POLLS_MIN)
		return NULL;

	*finding = (struct why_finding){ .missing = &why_missing_holder };
	return last;
}

static void explain(struct walk walk, u64 from, u64 to)
{
	const struct model_thread *thread = walk.thread;
	const struct model_interval *interval, *last;

	/* A thread that was not there yet was late because its parent was. */
	if (walk.depth && thread->parent && thread->born > from) {
		const struct model_interval unborn = { thread->born, from, .cpu = -1 };

		follow(walk, &unborn, thread->parent, from, min(thread->born, to), 1);
		from = thread->born;
	}

	snapshot_array__for_each_after(&thread->intervals, interval, from) {
		struct why_finding finding = { };
		u64 until;

		if (interval->from >= to || from >= to)
			break;

		charge_unseen(&walk, from, interval->from);
		from = max(from, interval->from);
		if (interval->waiting)
			finding = why__judge_wait(walk.model, interval);
		last = last_poll(&walk, interval, &finding);
		interval = last ?: interval;
		until = min(interval->to, to);

		if (interval->waiting)
			charge_wait(walk, interval, finding, from, until,
				    last ? 1 : interval->waiting);
		if (!last)
			charge_awake(&walk, interval, from, until);
		from = until;
	}
	charge_unseen(&walk, from, to);
}

void why_blame__ticks(const struct why_blame *blame, struct model *model, const struct strbuf *all,
		      struct strbuf *ticks)
{
	const struct model_interval *piece;
	const struct model_tick *tick;

	snapshot_array__for_each(&blame->pieces, piece) {
		snapshot_array__for_each_after(all, tick, piece->from) {
			if (tick->time > piece->to)
				break;
			model__add(model, ticks, tick, sizeof(*tick));
		}
	}
}

static void move_share(struct model *model, struct why_blame *from,
		       struct why_finding finding, double share)
{
	const struct walk walk = {
		.model = model, .parent = from->parent, .thread = from->thread, .weight = 1,
	};
	struct why_blame *to = share > 0 ? findnew(&walk, finding) : NULL;

	if (!to)
		return;

	model__add(model, &to->pieces, from->pieces.buf, from->pieces.len);
	if (from->ns * share > to->ns)
		to->longest = (struct model_interval){ .cpu = -1 };
	to->ns += from->ns * share;
	from->ns -= from->ns * share;
}

static double count_ticks(const struct model *model, const struct strbuf *ticks,
			  const struct why_cause *cause)
{
	const struct model_tick *tick;
	double nr = 0;

	snapshot_array__for_each(ticks, tick)
		nr += why__cause_of_tick(model__sample(model, tick->sample)) == cause;
	return nr;
}

/* Only the clock can tell a thread's own work from the kernel's, and from time that was stolen. */
static void split_running(struct model *model, struct why_blame *blame)
{
	const struct model_interval *piece;
	const struct why_cause *cause;
	struct strbuf ticks = { };
	double expected = 0, left;

	why_blame__ticks(blame, model, &blame->thread->ticks, &ticks);
	left = snapshot_array__nr(&ticks, struct model_tick);
	snapshot_array__for_each(&blame->pieces, piece)
		expected += (piece->to - piece->from) * (1 - piece->waiting - piece->runnable);
	expected /= model->tick_ns;

	if (model__sees_all_cpus(model) && expected >= EXPECTED_MIN && left < expected / 4) {
		move_share(model, blame, (struct why_finding){ .missing = &why_missing_cpu },
			   1 - left / expected);
	} else if (left >= TICKS_MIN) {
		why_causes__for_each(cause) {
			const double nr = count_ticks(model, &ticks, cause);

			if (!nr || cause == blame->finding.cause)
				continue;

			move_share(model, blame, (struct why_finding){ .cause = cause }, nr / left);
			left -= nr;
		}
	}
	strbuf_release(&ticks);
}

struct why_blame *why_blame__next(const struct why_blame *blame)
{
	if (blame->child)
		return blame->child;

	while (blame && !blame->sibling)
		blame = blame->parent;
	return blame ? blame->sibling : NULL;
}

void why__walk(struct why *why)
{
	const struct why_candidate *stall = why->stalls;
	struct model *model = why->model;
	const struct walk walk = {
		why, model, &why->root, stall->thread, 1, .horizon = stall->to + BETWEEN_NS,
	};
	struct why_blame *blame, **each;
	struct strbuf running = { };

	why_locks__find_handovers(why);
	explain(walk, stall->from, stall->to);

	/* Splitting them changes the order of siblings, so they are listed first. */
	why_blame__for_each(&why->root, blame) {
		if (blame->finding.cause == plain_running(model).cause && model->tick_ns)
			model__add(model, &running, &blame, sizeof(blame));
	}
	snapshot_array__for_each(&running, each)
		split_running(model, *each);
	strbuf_release(&running);
}

void why_blame__exit(struct why_blame *root)
{
	while (root->child) {
		struct why_blame *child = root->child;

		root->child = child->sibling;
		why_blame__exit(child);
		free(child);
	}
	strbuf_release(&root->pieces);
}
