// SPDX-License-Identifier: GPL-2.0
/* The walk back along the wake-ups. */
#include <errno.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "snapshot/why/blame.h"

/* So many time-outs in a row, on a futex, are not a sleep but a wait for something. */
#define POLLS_MIN	3
#define POLLS_MAX	16384
#define BETWEEN_NS	NSEC_PER_MSEC

/* Fewer samples than this say nothing. */
#define TICKS_MIN	3
#define EXPECTED_MIN	8

struct walk {
	struct snapshot_model *model;
	struct snapshot_blame *parent;
	struct snapshot_life *life;
	double weight;			/* the share of this time in which the victim waited */
	unsigned int depth;
	u64 horizon;			/* what ends later has held up nobody */
};

static void explain(struct walk walk, u64 from, u64 to);

/* The one that is found moves to the front, as there may be thousands of wakers. */
static struct snapshot_blame *findnew(const struct walk *walk, struct snapshot_finding finding)
{
	struct snapshot_blame **link = &walk->parent->child, *blame;

	for (; (blame = *link); link = &blame->sibling) {
		if (blame->life == walk->life && blame->finding.verdict == finding.verdict &&
		    blame->finding.gap == finding.gap && blame->finding.other == finding.other)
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
	blame->life = walk->life;
	blame->finding = finding;
	walk->parent->child = blame;
	return blame;
}

static struct snapshot_blame *charge(const struct walk *walk, struct snapshot_finding finding,
				     const struct snapshot_stretch *stretch, u64 from, u64 to,
				     double share)
{
	const double ns = walk->weight * share * (to - from);
	struct snapshot_blame *blame = from < to && ns >= 1 ? findnew(walk, finding) : NULL;
	struct snapshot_stretch piece = *stretch;

	if (!blame)
		return NULL;

	piece.from = from;
	piece.to = to;
	snapshot_model__add(walk->model, &blame->pieces, &piece, sizeof(piece));
	blame->ns += ns;

	/* One with a stack is worth more than a longer one without. */
	if (!!stretch->own > !!blame->longest.own ||
	    (!!stretch->own == !!blame->longest.own && ns > blame->longest_ns)) {
		blame->longest = *stretch;
		blame->longest_ns = ns;
	}
	return blame;
}

static void charge_gap(const struct walk *walk, enum snapshot_gap gap, u64 from, u64 to)
{
	const struct snapshot_stretch none = { to, from, .cpu = -1, .last_cpu = -1 };

	charge(walk, (struct snapshot_finding){ SNAPSHOT_UNKNOWN, gap, NULL }, &none, from, to, 1);
}

static bool is_on_path(const struct walk *walk, const struct snapshot_life *life)
{
	for (const struct snapshot_blame *blame = walk->parent; blame; blame = blame->parent) {
		if (blame->life == life)
			return true;
	}
	return life == walk->life;
}

static void follow(struct walk walk, const struct snapshot_stretch *wait,
		   struct snapshot_life *other, u64 from, u64 to, double share)
{
	struct snapshot_finding finding = { SNAPSHOT_FOLLOWED, 0, other };

	/* Two threads cannot wait for each other at once: this part of a mix was not a wait. */
	if (is_on_path(&walk, other))
		finding = (struct snapshot_finding){ .verdict = SNAPSHOT_RUNNING };
	else if (walk.depth == SNAPSHOT_DEPTH_MAX)
		finding = (struct snapshot_finding){ SNAPSHOT_UNKNOWN, SNAPSHOT_GAP_DEEP, NULL };

	walk.parent = charge(&walk, finding, wait, from, to, share);
	if (!walk.parent || !finding.other)
		return;

	walk.life = other;
	walk.weight *= share;
	walk.depth++;
	walk.horizon = max(wait->to, to);
	explain(walk, from, to);
}

/* The last wait of @life's for @lock that a thread has ended between @from and @to. */
static const struct snapshot_stretch *queued_for(const struct snapshot_model *model,
						 const struct snapshot_life *life, u64 lock,
						 u64 from, u64 to)
{
	const struct snapshot_stretch *first = (void *)life->stretches.buf, *wait;

	wait = snapshot_array__after(&life->stretches, sizeof(*wait), to - 1);
	while (lock && wait-- > first && wait->to > from) {
		if (wait->waiting == 1 && snapshot_model__sighting(model, wait->own)->lock == lock)
			return snapshot_judge__wait(model, wait).other ? wait : NULL;
	}
	return NULL;
}

/*
 * Each time that a thread is woken from a lock, that has changed hands. So whoever ends a wait
 * for it is to blame only since the last such time, and the time before that goes to the waker
 * of then.
 */
static void follow_queue(struct walk walk, const struct snapshot_stretch *wait,
			 struct snapshot_life *waker, u64 from, u64 to, double share)
{
	const struct snapshot_sighting *own = snapshot_model__sighting(walk.model, wait->own);
	const struct strbuf *handovers = share == 1 ? snapshot_model__handovers(walk.model, own) :
						      NULL;
	const struct snapshot_handover *next;
	const struct snapshot_stretch *ahead;

	/* Of any other lock there is no address, so only a waker that queued likewise counts. */
	while (share == 1 && !handovers &&
	       (ahead = queued_for(walk.model, waker, own->lock, from, to))) {
		follow(walk, wait, waker, ahead->to, to, share);
		waker = snapshot_judge__wait(walk.model, ahead).other;
		to = ahead->to;
	}

	if (handovers) {
		snapshot_array__for_each_after(handovers, next, from) {
			if (next->time >= wait->to || from >= to)
				break;
			if (next->waiter == walk.life || is_on_path(&walk, next->waker))
				continue;

			follow(walk, wait, next->waker, from, min(next->time, to), share);
			from = next->time;
		}
	}
	follow(walk, wait, waker, from, to, share);
}

static void charge_wait(struct walk walk, const struct snapshot_stretch *wait,
			struct snapshot_finding finding, u64 from, u64 to, double share)
{
	if (finding.other)
		follow_queue(walk, wait, finding.other, from, to, share);
	else
		charge(&walk, finding, wait, from, to, share);
}

static void charge_awake(const struct walk *walk, const struct snapshot_stretch *stretch, u64 from,
			 u64 to)
{
	const struct snapshot_finding throttled = { .verdict = SNAPSHOT_THROTTLED };
	const struct snapshot_throttling *throttling = NULL;
	struct snapshot_blame *blame;
	double share;

	charge(walk, (struct snapshot_finding){ .verdict = SNAPSHOT_RUNNING }, stretch, from, to,
	       1 - stretch->waiting - stretch->runnable);
	if (!stretch->runnable)
		return;

	share = snapshot_judge__throttled(walk->model, walk->life, stretch, &throttling);
	blame = charge(walk, throttled, stretch, from, to, stretch->runnable * share);
	if (blame && (!blame->throttling || throttling->ns > blame->throttling->ns))
		blame->throttling = throttling;
	charge(walk, snapshot_judge__runnable(walk->model, stretch), stretch, from, to,
	       stretch->runnable * (1 - share));
}

/*
 * Time-outs under one stack, with little running between them, are one wait. Returns its last
 * stretch, or NULL if @first does not begin such a series.
 */
static const struct snapshot_stretch *last_poll(const struct walk *walk,
						const struct snapshot_stretch *first,
						struct snapshot_finding *finding)
{
	const struct snapshot_sighting *own = snapshot_model__sighting(walk->model, first->own);
	const struct snapshot_stretch *end = snapshot_array__end(&walk->life->stretches);
	const struct snapshot_stretch *last = first, *next;
	unsigned int polls = 1;
	double between = 0;

	if (finding->verdict != SNAPSHOT_TIMER || !(own->marks & SNAPSHOT_MARK_FUTEX) ||
	    first->waiting + first->runnable < 0.8)
		return NULL;

	for (next = first + 1; next < end && next - first < POLLS_MAX; next++) {
		const u64 stack = snapshot_model__sighting(walk->model, next->own)->stack;
		const u64 ns = next->to - next->from;
		struct snapshot_finding cause;
		bool same = stack == own->stack;

		/* One that was too short for a stack fits in if it is no longer than these. */
		same |= !next->own && polls >= POLLS_MIN && next->state == SNAPSHOT_SLEEPING &&
			ns < SNAPSHOT_WAIT_NS && ns < 2 * (last->to - first->from) / polls;
		between += next->from - next[-1].to +
			   ns * (1 - next->runnable - (same ? next->waiting : 0));
		if (between > BETWEEN_NS || next->to > walk->horizon)
			break;
		if (!same || !next->waiting)
			continue;

		cause = snapshot_judge__wait(walk->model, next);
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

	*finding = (struct snapshot_finding){ SNAPSHOT_UNKNOWN, SNAPSHOT_GAP_POLLED, NULL };
	return last;
}

static void explain(struct walk walk, u64 from, u64 to)
{
	const struct snapshot_life *life = walk.life;
	const struct snapshot_stretch *stretch, *last;

	/* A thread that was not there yet was late because its parent was. */
	if (walk.depth && life->parent && life->born > from) {
		const struct snapshot_stretch unborn = { life->born, from, .cpu = -1 };

		follow(walk, &unborn, life->parent, from, min(life->born, to), 1);
		from = life->born;
	}

	snapshot_array__for_each_after(&life->stretches, stretch, from) {
		struct snapshot_finding finding = { };
		u64 until;

		if (stretch->from >= to || from >= to)
			break;

		charge_gap(&walk, SNAPSHOT_GAP_UNSEEN, from, stretch->from);
		from = max(from, stretch->from);
		if (stretch->waiting)
			finding = snapshot_judge__wait(walk.model, stretch);
		last = last_poll(&walk, stretch, &finding);
		stretch = last ?: stretch;
		until = min(stretch->to, to);

		if (stretch->waiting)
			charge_wait(walk, stretch, finding, from, until,
				    last ? 1 : stretch->waiting);
		if (!last)
			charge_awake(&walk, stretch, from, until);
		from = until;
	}
	charge_gap(&walk, SNAPSHOT_GAP_UNSEEN, from, to);
}

void snapshot_blame__ticks(struct snapshot_model *model, const struct strbuf *all,
			   const struct strbuf *pieces, struct strbuf *ticks)
{
	const struct snapshot_stretch *piece;
	const struct snapshot_tick *tick;

	snapshot_array__for_each(pieces, piece) {
		snapshot_array__for_each_after(all, tick, piece->from) {
			if (tick->time > piece->to)
				break;
			snapshot_model__add(model, ticks, tick, sizeof(*tick));
		}
	}
}

static void move_share(struct snapshot_model *model, struct snapshot_blame *from,
		       struct snapshot_finding finding, double share)
{
	const struct walk walk = { model, from->parent, from->life, .weight = 1 };
	struct snapshot_blame *to = share > 0 ? findnew(&walk, finding) : NULL;

	if (!to)
		return;

	snapshot_model__add(model, &to->pieces, from->pieces.buf, from->pieces.len);
	if (from->ns * share > to->ns)
		to->longest = (struct snapshot_stretch){ .cpu = -1 };
	to->ns += from->ns * share;
	from->ns -= from->ns * share;
}

/* Only the clock can tell a thread's own work from page faults, and from time that was stolen. */
static void split_running(struct snapshot_model *model, struct snapshot_blame *blame)
{
	const struct snapshot_stretch *piece;
	const struct snapshot_tick *tick;
	double expected = 0, nr, faults = 0;
	struct strbuf ticks = { };

	snapshot_blame__ticks(model, &blame->life->ticks, &blame->pieces, &ticks);
	nr = snapshot_array__nr(&ticks, *tick);
	snapshot_array__for_each(&ticks, tick)
		faults += !!(snapshot_model__sighting(model, tick->sighting)->marks &
			     SNAPSHOT_MARK_FAULT);
	strbuf_release(&ticks);

	snapshot_array__for_each(&blame->pieces, piece)
		expected += (piece->to - piece->from) * (1 - piece->waiting - piece->runnable);
	expected /= model->tick_ns;

	if (model->profile && model->profile->gate && expected >= EXPECTED_MIN && nr < expected / 4)
		move_share(model, blame,
			   (struct snapshot_finding){ SNAPSHOT_UNKNOWN, SNAPSHOT_GAP_STOLEN, NULL },
			   1 - nr / expected);
	else if (nr >= TICKS_MIN)
		move_share(model, blame, (struct snapshot_finding){ .verdict = SNAPSHOT_FAULT },
			   faults / nr);
}

struct snapshot_blame *snapshot_blame__next(const struct snapshot_blame *blame)
{
	if (blame->child)
		return blame->child;

	while (blame && !blame->sibling)
		blame = blame->parent;
	return blame ? blame->sibling : NULL;
}

void snapshot_blame__explain(struct snapshot_blame *root, struct snapshot_model *model,
			     struct snapshot_life *life, u64 from, u64 to)
{
	struct snapshot_blame *blame, **each;
	struct strbuf running = { };

	explain((struct walk){ model, root, life, 1, .horizon = to + BETWEEN_NS }, from, to);

	/* Splitting them changes the order of siblings. */
	snapshot_blame__for_each(root, blame) {
		if (blame->finding.verdict == SNAPSHOT_RUNNING && model->tick_ns)
			snapshot_model__add(model, &running, &blame, sizeof(blame));
	}
	snapshot_array__for_each(&running, each)
		split_running(model, *each);
	strbuf_release(&running);
}

void snapshot_blame__exit(struct snapshot_blame *root)
{
	while (root->child) {
		struct snapshot_blame *child = root->child;

		root->child = child->sibling;
		snapshot_blame__exit(child);
		free(child);
	}
	strbuf_release(&root->pieces);
}
