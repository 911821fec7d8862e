// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's time is cut into spells: sleeps, and what lies between them. The longest sleep
 * on a machine is only an idle thread's, and the longest run a batch job's. So a stall is a
 * spell that is far longer than that thread's others, or time in which it could not go on.
 */
#include <math.h>
#include <stdlib.h>
#include <linux/time64.h>

#include "snapshot/why/judge.h"
#include "snapshot/why/search.h"

#define STALL_NS	(20 * NSEC_PER_MSEC)
#define UNUSUAL		10
#define LAST_RESORT	0.000001

/* With fewer spells a thread has no habits, and with this many they are beyond doubt. */
#define HABIT_MIN	3
#define HABIT_SURE	30

/* A mix of short waits counts as this many spells of each kind. */
#define MIX_SPELLS	4

/* What has lasted for much longer than this is not news, but how things are. */
#define RECENT_NS	(10ULL * NSEC_PER_SEC)

struct spell {
	u64 from, to;
	const struct snapshot_stretch *sleep;	/* or NULL */
	const struct snapshot_stretch *stuck;	/* its longest part in which it could not go on */
};

struct habit {
	struct strbuf lengths;
	unsigned int nr_short;
};

struct search {
	struct snapshot_model *model;
	struct snapshot_life *life;
	struct habit habits[2];			/* by whether asleep */
	struct snapshot_stall best;
	u64 from, to;
};

static bool sleeps(const struct snapshot_stretch *stretch)
{
	return stretch->waiting &&
	       (stretch->state == SNAPSHOT_SLEEPING || stretch->state == SNAPSHOT_PARKED);
}

static u64 length_of(const struct snapshot_stretch *stretch)
{
	return stretch ? stretch->to - stretch->from : 0;
}

/* Returns the stretch after it. A mix with sleeps is a spell of no length. */
static const struct snapshot_stretch *next_spell(const struct snapshot_stretch *stretch,
						 const struct snapshot_stretch *end,
						 struct spell *spell)
{
	*spell = (struct spell){ .from = stretch->from, .to = stretch->from };
	if (sleeps(stretch)) {
		spell->sleep = stretch;
		spell->to = stretch->waiting == 1 ? stretch->to : stretch->from;
		return stretch + 1;
	}

	for (; stretch < end && !sleeps(stretch) && stretch->from - spell->to < NSEC_PER_MSEC;
	     stretch++) {
		spell->to = stretch->to;
		if ((stretch->waiting == 1 || stretch->runnable == 1) &&
		    length_of(stretch) > length_of(spell->stuck))
			spell->stuck = stretch;
	}
	return stretch;
}

#define for_each_spell(life, stretch, spell)						\
	for (stretch = (void *)(life)->stretches.buf;					\
	     (void *)stretch < snapshot_array__end(&(life)->stretches) &&		\
	     (stretch = next_spell(stretch, snapshot_array__end(&(life)->stretches), spell));)

u64 snapshot_life__longest_spell(const struct snapshot_life *life, u64 from, u64 to)
{
	const struct snapshot_stretch *stretch;
	struct spell spell;
	u64 longest = 0;

	for_each_spell(life, stretch, &spell) {
		const u64 start = max(spell.from, from), end = min(spell.to, to);

		if (start < end)
			longest = max(longest, end - start);
	}
	return longest;
}

/* How sure it is that a spell of that length is not like the others; 1 for HABIT_SURE of them. */
static double oddness(const struct habit *habit, u64 ns)
{
	const size_t nr = habit->nr_short + snapshot_array__nr(&habit->lengths, u64);
	const size_t most = nr * 3 / 4;
	const u64 *lengths = (const void *)habit->lengths.buf;

	if (nr <= HABIT_MIN ||
	    (most > habit->nr_short && ns < UNUSUAL * lengths[most - habit->nr_short - 1]))
		return 0;
	return nr < HABIT_SURE ? (double)nr / HABIT_SURE : 1 + log10((double)nr / HABIT_SURE);
}

static bool sleeps_there_often(const struct search *search, const struct snapshot_stretch *sleep)
{
	const u64 stack = snapshot_model__sighting(search->model, sleep->own)->stack;
	const struct snapshot_stretch *first = (void *)search->life->stretches.buf;
	unsigned int nr = 0, there = 0;

	if (!stack)
		return true;

	for (const struct snapshot_stretch *other = sleep; other-- > first && nr < HABIT_SURE;) {
		if (!sleeps(other) || !other->own)
			continue;

		nr++;
		there += snapshot_model__sighting(search->model, other->own)->stack == stack;
	}
	return !nr || there * 4 > nr;
}

/* Where a thread always sleeps, it is idle, or at best waits for an answer that is late. */
static double weigh_sleep(const struct search *search, const struct snapshot_stretch *sleep)
{
	const enum snapshot_verdict verdict = snapshot_judge__wait(search->model, sleep).verdict;
	const double odd = oddness(&search->habits[true], length_of(sleep));

	if (verdict == SNAPSHOT_HALTED || verdict == SNAPSHOT_FAULT || verdict == SNAPSHOT_DISK)
		return 1;
	if (sleeps_there_often(search, sleep))
		return sleep->open || verdict == SNAPSHOT_TIMER ? 0 : odd / 16;

	/* One that has not ended is a hang if it is for a lock or a peer. Else it may be a rest. */
	if (sleep->open && !(snapshot_model__sighting(search->model, sleep->own)->marks &
			     (SNAPSHOT_MARK_FUTEX | SNAPSHOT_MARK_LOCK | SNAPSHOT_MARK_SOCKET)))
		return odd / 32;
	return sleep->open || verdict == SNAPSHOT_TIMER ? odd / 2 : odd;
}

/* A batch job starts with a few short spells too, but has not been living by them. */
static double weigh_run(const struct search *search, const struct spell *spell)
{
	const struct snapshot_stretch *first = (void *)search->life->stretches.buf;
	const u64 ns = spell->to - spell->from, before = spell->from - first->from;

	return oddness(&search->habits[false], ns) * (before < ns ? (double)before / ns : 1);
}

static void offer(struct search *search, u64 from, u64 to, double weight)
{
	double score;

	from = max(from, search->from);
	to = min(to, search->to);
	if (from + STALL_NS > to)
		return;

	score = to - from;
	if (score > RECENT_NS)
		score = RECENT_NS * pow(RECENT_NS / score, 3);
	if (weight * score > search->best.score)
		search->best = (struct snapshot_stall){ search->life, from, to, weight * score };
}

/* With @any, a thread's longest spell will do. */
static void search_life(struct search *search, bool any)
{
	const struct snapshot_stretch *stretch;
	struct spell spell;

	for (int i = 0; i < 2; i++) {
		search->habits[i].lengths.len = 0;
		search->habits[i].nr_short = 0;
	}
	for_each_spell(search->life, stretch, &spell) {
		const u64 ns = spell.to - spell.from;

		if (ns)
			snapshot_model__add(search->model, &search->habits[!!spell.sleep].lengths,
					    &ns, sizeof(ns));
		for (int i = 0; i < 2 && !ns; i++)
			search->habits[i].nr_short += MIX_SPELLS;
	}
	for (int i = 0; i < 2; i++)
		snapshot_array__sort(&search->habits[i].lengths, sizeof(u64));

	for_each_spell(search->life, stretch, &spell) {
		double weight = any ? LAST_RESORT : 0;

		if (spell.to - spell.from < STALL_NS)
			continue;

		weight += spell.sleep ? weigh_sleep(search, spell.sleep) :
					weigh_run(search, &spell);
		offer(search, spell.from, spell.to, weight);
		if (spell.stuck)
			offer(search, spell.stuck->from, spell.stuck->to, 1);
	}
}

void snapshot_model__search(struct snapshot_model *model, struct snapshot_life *only, u64 from,
			    u64 to, struct snapshot_stall stalls[SNAPSHOT_STALLS_MAX])
{
	struct search search = { .model = model, .from = from, .to = to };

	list_for_each_entry(search.life, &model->lives, node) {
		if (only ? search.life != only : !search.life->user || search.life->ours)
			continue;

		search.best = (struct snapshot_stall){ };
		search_life(&search, only);
		for (int i = 0; i < SNAPSHOT_STALLS_MAX; i++) {
			const struct snapshot_stall other = stalls[i];

			if (search.best.score > other.score) {
				stalls[i] = search.best;
				search.best = other;
			}
		}
	}
	strbuf_release(&search.habits[0].lengths);
	strbuf_release(&search.habits[1].lengths);
}
