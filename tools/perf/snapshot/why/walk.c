// SPDX-License-Identifier: GPL-2.0
/*
 * Explaining a thread's time: following each wait to the thread that it was for, and that one's in
 * turn, until a cause claims it. The result is a tree.
 */
#include "snapshot/why/locks.h"
#include "snapshot/why/why.h"

/* What ends this much later than the stall may still be what ended it. */
#define SLACK_NS	NSEC_PER_MSEC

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

static struct why_blame *charge(const struct walk *walk, struct why_finding finding,
				const struct model_interval *interval, u64 from, u64 to,
				double share)
{
	const double ns = walk->weight * share * (to - from);
	struct model_interval piece = *interval;
	struct why_blame *blame;

	if (from >= to || ns < 1)
		return NULL;

	blame = why_blame__findnew(walk->parent, walk->model, walk->thread, finding);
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

static bool is_on_path(const struct walk *walk, const struct model_thread *thread)
{
	for (const struct why_blame *blame = walk->parent; blame; blame = blame->parent) {
		if (blame->thread == thread)
			return true;
	}
	return thread == walk->thread;
}

/* Whether each wait of the circle that @finding closes is still going on, for something held. */
static bool is_deadlock(const struct walk *walk, const struct model_interval *wait,
			struct why_finding finding)
{
	const struct model_thread *thread = walk->thread, *first = finding.other;
	const struct why_blame *blame = walk->parent;

	for (; wait->open && why_cause__has(finding.via, WHY_HELD); blame = blame->parent) {
		if (thread == first)
			return true;

		thread = blame->thread;
		wait = (const struct model_interval *)snapshot_array__end(&blame->pieces) - 1;
		finding = blame->finding;
	}
	return false;
}

/*
 * A wait that has ended was no deadlock, so two threads did not wait for each other at once. If a
 * mix of short waits is part of the circle, this is the part of it that was no wait. Otherwise the
 * file contradicts itself.
 */
static struct why_finding close_circle(const struct walk *walk, const struct model_interval *wait,
				       struct why_finding finding, double share)
{
	if (is_deadlock(walk, wait, finding))
		return (struct why_finding){ .cause = why__cause_with(WHY_CYCLE) };
	if (wait->open)
		return (struct why_finding){ .missing = &why_missing_end };
	if (walk->weight * share < 1)
		return (struct why_finding){ .cause = why__plain_running() };
	return (struct why_finding){ .missing = &why_missing_order };
}

static void follow(struct walk walk, const struct model_interval *wait, struct why_finding finding,
		   u64 from, u64 to, double share)
{
	if (is_on_path(&walk, finding.other))
		finding = close_circle(&walk, wait, finding, share);
	else if (walk.depth == WHY_DEPTH_MAX)
		finding = (struct why_finding){ .missing = &why_missing_depth };

	walk.parent = charge(&walk, finding, wait, from, to, share);
	if (!walk.parent || !finding.other)
		return;

	walk.thread = finding.other;
	walk.weight *= share;
	walk.depth++;
	walk.horizon = max(wait->to, to);
	explain(walk, from, to);
}

/* The writers of a full pipe wake each other in turn, like the waiters for a lock. */
static u64 queue_of(const struct model *model, const struct model_interval *wait)
{
	static const char *const writes[] = { "pipe_write", "anon_pipe_write", NULL };
	const struct model_sample *own = model__sample(model, wait->own);

	if (model_sample__is_in(own, writes) &&
	    model_sample__is_in(model__sample(model, wait->waker), writes))
		return own->kernel->hash;
	return why_locks__id(own);
}

/* The last wait of @thread's for @lock that a thread has ended between @from and @to. */
static const struct model_interval *queued_for(struct why *why, const struct model_thread *thread,
					       u64 lock, u64 from, u64 to)
{
	const struct model_interval *first = (void *)thread->intervals.buf, *wait;

	wait = snapshot_array__after(&thread->intervals, sizeof(*wait), to - 1);
	while (lock && wait-- > first && wait->to > from) {
		const struct model_sample *own = model__sample(why->model, wait->own);

		if (wait->waiting == 1 && own->kernel &&
		    (why_locks__id(own) ?: own->kernel->hash) == lock)
			return why__judge_wait(why, thread, wait).other ? wait : NULL;
	}
	return NULL;
}

/*
 * Each time that a thread is woken from a lock, that has changed hands. So whoever ends a wait
 * for it is to blame only since the last such time, and the time before that goes to the waker
 * of then.
 */
static void follow_queue(struct walk walk, const struct model_interval *wait,
			 struct why_finding finding, u64 from, u64 to, double share)
{
	const struct model_sample *own = model__sample(walk.model, wait->own);
	const struct strbuf *handovers = share == 1 ? why_locks__handovers(walk.why, own) :
						      NULL;
	struct why_finding earlier = finding;
	const struct why_handover *next;
	const struct model_interval *ahead = wait;

	/* Of any other lock there is no address, so only a waker that queued likewise counts. */
	while (share == 1 && !handovers &&
	       (ahead = queued_for(walk.why, finding.other, queue_of(walk.model, ahead), from,
				   to))) {
		follow(walk, wait, finding, ahead->to, to, share);
		finding.other = why__judge_wait(walk.why, finding.other, ahead).other;
		to = ahead->to;
	}

	if (handovers) {
		snapshot_array__for_each_after(handovers, next, from) {
			if (next->time >= wait->to || from >= to)
				break;
			if (next->waiter == walk.thread || is_on_path(&walk, next->waker))
				continue;

			earlier.other = next->waker;
			follow(walk, wait, earlier, from, min(next->time, to), share);
			from = next->time;
		}
	}
	follow(walk, wait, finding, from, to, share);
}

static void charge_wait(struct walk walk, const struct model_interval *wait,
			struct why_finding finding, u64 from, u64 to, double share)
{
	if (finding.other)
		follow_queue(walk, wait, finding, from, to, share);
	else
		charge(&walk, finding, wait, from, to, share);
}

void why_runnable__take(struct why_runnable *runnable, double share,
			const struct why_missing *missing)
{
	const struct offer *offer = container_of(runnable, struct offer, runnable);

	charge(offer->walk, (struct why_finding){ offer->cause, .missing = missing },
	       runnable->interval, offer->from, offer->to, runnable->left * share);
	runnable->left *= 1 - share;
}

/* A thread that spins is explained like one that polls. */
static void charge_running(const struct walk *walk, const struct model_interval *interval, u64 from,
			   u64 to)
{
	const double share = 1 - interval->waiting - interval->runnable;
	struct why_finding finding = { };
	struct why_span spin;

	if (share > 0 && why_locks__find_spin(walk->why, walk->thread, interval, &spin))
		finding = why__judge_polling(&(struct why_polling){
			walk->why, walk->thread, spin.from, .to = spin.to,
		});
	if (finding.other && !is_on_path(walk, finding.other))
		follow(*walk, interval, finding, from, to, share);
	else
		charge(walk, (struct why_finding){ .cause = why__plain_running() }, interval, from,
		       to, share);
}

static void charge_awake(const struct walk *walk, const struct model_interval *interval, u64 from,
			 u64 to)
{
	struct offer offer = {
		{ walk->why, walk->model, walk->thread, interval, interval->runnable },
		walk, NULL, from, to,
	};

	charge_running(walk, interval, from, to);
	why_causes__for_each(offer.cause) {
		if (offer.cause->claim_runnable && offer.runnable.left)
			offer.cause->claim_runnable(&offer.runnable);
	}

	/* What no cause has taken was a wait for a CPU that seemed idle. */
	why_runnable__take(&offer.runnable, 1, &why_missing_cpu);
}

/* Returns the time up to which an event loop was waiting for an answer to pass on, or @from. */
static u64 explain_relay(const struct walk *walk, u64 from, u64 to)
{
	struct why_finding finding;
	struct model_interval relay;

	if (!walk->depth || from >= to ||
	    !why__find_relay(walk->why, walk->thread, from, to, &relay))
		return from;

	/* One that waits for the loop's answer cannot be what the loop was waiting for. */
	finding = why__judge_wait(walk->why, walk->thread, &relay);
	if (finding.other && is_on_path(walk, finding.other))
		return from;

	to = min(to, relay.to);
	charge_wait(*walk, &relay, finding, from, to, relay.waiting);
	charge_awake(walk, &relay, from, to);
	return to;
}

static void explain(struct walk walk, u64 from, u64 to)
{
	const struct model_thread *thread = walk.thread;
	const struct model_interval *interval, *last, *plain_until = NULL;

	/* A thread that was not there yet was late because its parent was. */
	if (walk.depth && thread->parent && thread->born > from) {
		const struct model_interval unborn = { thread->born, from, .cpu = -1 };

		follow(walk, &unborn, (struct why_finding){ .other = thread->parent }, from,
		       min(thread->born, to), 1);
		from = thread->born;
	}

	from = explain_relay(&walk, from, to);
	snapshot_array__for_each_after(&thread->intervals, interval, from) {
		struct why_finding finding = { };
		u64 until;

		if (interval->from >= to || from >= to)
			break;

		charge_unseen(&walk, from, interval->from);
		from = max(from, interval->from);
		if (interval->waiting)
			finding = why__judge_wait(walk.why, thread, interval);
		last = plain_until && interval <= plain_until ? NULL :
		       why__last_poll(walk.why, thread, interval, walk.horizon, &finding);

		/* Sleeps that are for nothing else keep what lies between them. */
		if (last && why_cause__has(finding.cause, WHY_TIMEOUT)) {
			plain_until = last;
			last = NULL;
		}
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

void why__walk(struct why *why, const struct why_candidate *stall)
{
	const struct walk walk = {
		why, why->model, &why->root, stall->thread, 1, .horizon = stall->to + SLACK_NS,
	};
	struct model_interval wait = { stall->to, stall->from, 1, .cpu = -1, .last_cpu = -1 };
	struct why_finding finding = { };

	why_blame__exit(&why->root);
	why_causes__for_each(finding.cause) {
		if (finding.cause->claim_stall &&
		    finding.cause->claim_stall(why->model, &wait, &finding)) {
			charge(&walk, finding, &wait, stall->from, stall->to, 1);
			return;
		}
	}

	explain(walk, stall->from, stall->to);
	why__refine(why);
}
