// SPDX-License-Identifier: GPL-2.0
/* What can be told only once the walk has all of a thread's time together. */
#include "snapshot/model/cpus.h"
#include "snapshot/why/waits.h"
#include "snapshot/why/why.h"

/* Fewer samples than this say nothing. */
#define TICKS_MIN	3
#define EXPECTED_MIN	8

/* A kernel thread that has one of these is idle, or passes a wait on. */
#define ONLY_WAITS	(WHY_TIMEOUT | WHY_IN_KERNEL | WHY_AWAITS_PEER)

static void move_share(struct model *model, struct why_blame *from, struct why_finding finding,
		       double share)
{
	struct why_blame *to = share > 0 ? why_blame__findnew(from->parent, model, from->thread,
							      finding) : NULL;

	if (!to)
		return;

	model__add(model, &to->pieces, from->pieces.buf, from->pieces.len);
	if (from->ns * share > to->ns)
		to->longest = (struct model_interval){ .cpu = -1 };
	to->ns += from->ns * share;
	from->ns -= from->ns * share;
}

/*
 * In @share of @blame, which is @ns, its CPU ran nothing. Returns the part that causes have taken.
 */
static double offer_absence(struct model *model, struct why_blame *blame, double share, double ns)
{
	const struct why_cause *cause;
	double taken = 0, part;

	why_causes__for_each(cause) {
		part = cause->claim_absence ? cause->claim_absence(model, &blame->pieces) / ns : 0;

		/* The counters are coarse, so a small part may well be from another moment. */
		if (part < 0.5 || taken)
			continue;

		taken = min(part, 1.0);
		move_share(model, blame, (struct why_finding){ .cause = cause }, share * taken);
	}
	return taken;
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

/* How many ticks the file must have for that running time. */
static double expected_ticks(const struct model *model, const struct why_blame *blame)
{
	const struct model_interval *piece;
	double ns = 0;

	snapshot_array__for_each(&blame->pieces, piece) {
		if (model__has_all_ticks(model, piece->cpu, piece->from, piece->to))
			ns += (piece->to - piece->from) * (1 - piece->waiting - piece->runnable);
	}
	return ns / model->tick_ns;
}

/* Only the clock can tell a thread's own work from the kernel's, and from time that was stolen. */
static void split_running(struct model *model, struct why_blame *blame)
{
	const double expected = expected_ticks(model, blame);
	const struct why_cause *cause;
	struct strbuf ticks = { };
	double left, absent;

	why_blame__ticks(blame, model, &blame->thread->ticks, &ticks);
	left = snapshot_array__nr(&ticks, struct model_tick);
	absent = expected >= EXPECTED_MIN ? 1 - left / expected : 0;
	if (absent > 0.25 &&
	    !offer_absence(model, blame, absent, absent * expected * model->tick_ns) &&
	    absent > 0.75) {
		move_share(model, blame, (struct why_finding){ .missing = &why_missing_cpu },
			   absent);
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

/* The time below @blame that says nothing about why its own thread waited. */
static double sum_dead_ends(const struct why_blame *blame)
{
	const struct why_blame *child;
	double ns = 0;

	for (child = blame->child; child; child = child->sibling) {
		const struct why_finding *finding = &child->finding;

		if (child->thread->user)
			ns += finding->missing == &why_missing_activity ? child->ns : 0;
		else if (finding->other)
			ns += finding->other->user ? 0 : sum_dead_ends(child);
		else if (!finding->cause || why_cause__has(finding->cause, ONLY_WAITS))
			ns += child->ns;
	}
	return ns;
}

/*
 * A kernel thread that slept is not why a program waited, and nor is a sender of which nothing is
 * known. The chain then ends at the wait itself.
 */
static void stop_short(struct why_blame *blame)
{
	const struct why_cause *cause = blame->finding.via;

	if (!blame->finding.other->user && !why_cause__has(cause, WHY_IN_KERNEL))
		cause = blame->longest.own ? why__cause_with(WHY_LAST_RESORT) : NULL;
	if (!cause || !cause->describe || !blame->thread->user ||
	    sum_dead_ends(blame) <= blame->ns / 2)
		return;

	why_blame__exit(blame);
	blame->finding = (struct why_finding){ .cause = cause };
}

/*
 * A thread that is idle while it holds what another waits for is the cause, with nothing missing.
 */
static void find_idle_holder(struct why *why, struct why_blame *blame)
{
	const struct why_blame *above = blame->parent;

	while (above && !why_cause__has(above->finding.via, WHY_HELD))
		above = above->parent;
	if (above && why_waits__is_idle(why, blame->thread, &blame->longest))
		blame->finding = (struct why_finding){ .cause = why__cause_with(WHY_IDLE) };
}

void why__refine(struct why *why)
{
	struct model *model = why->model;
	struct why_blame *blame, **each;
	struct strbuf all = { };

	why_blame__for_each(&why->root, blame) {
		if (blame->finding.other)
			stop_short(blame);
		else if (blame->finding.missing == &why_missing_end)
			find_idle_holder(why, blame);
	}

	/* Moving a share changes the order of siblings, so they are listed first. */
	why_blame__for_each(&why->root, blame)
		model__add(model, &all, &blame, sizeof(blame));
	snapshot_array__for_each(&all, each) {
		if ((*each)->finding.missing == &why_missing_cpu)
			offer_absence(model, *each, 1, (*each)->ns);
	}
	snapshot_array__for_each(&all, each) {
		if ((*each)->finding.cause == why__plain_running() && model->tick_ns)
			split_running(model, *each);
	}
	strbuf_release(&all);
}
