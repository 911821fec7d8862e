// SPDX-License-Identifier: GPL-2.0
/* From the tree of blame to one verdict. */
#include "snapshot/why/why.h"

/* Missing evidence is worth a mention from this share of the stall on. */
#define MISSING_SHARE	0.1

/* Each array has the unknown first, so that it wins a tie, and then the table's order. */
struct ranking {
	double scores[WHY_ITEMS_MAX];
	const struct why_blame *best[WHY_ITEMS_MAX];
	struct lack {
		const struct why_missing *missing;
		double share;
	} lacks[WHY_ITEMS_MAX];
	unsigned int nr_lacks;
};

static unsigned int index_of(const struct why_cause *cause)
{
	unsigned int i = 0;

	while (cause && why_causes[i++] != cause)
		;
	return i;
}

static bool is_own_work(const struct why_blame *blame, const struct why_blame *contended)
{
	return blame->thread == contended->thread &&
	       why_cause__has(blame->finding.cause, WHY_OWN_WORK);
}

/*
 * A thread that has much to do on a busy machine is also preempted, maybe for longer. Its own
 * work is the cause if that alone was too much for the trigger, or half of that in another
 * thread than the victim, and was an eighth of both. With no trigger, it must be a third.
 */
static void pass_on_contention(struct ranking *ranking, const struct why_blame *contended,
			       u64 threshold)
{
	const struct why_blame *other;
	double own = 0;

	for (other = contended->parent->child; other; other = other->sibling)
		own += is_own_work(other, contended) ? other->ns : 0;

	if (contended->parent->thread)
		threshold /= 2;
	if (threshold ? own < threshold || own < contended->ns / 7 : own < contended->ns / 2)
		return;

	ranking->scores[index_of(contended->finding.cause)] -= contended->ns;
	for (other = contended->parent->child; other; other = other->sibling) {
		if (is_own_work(other, contended))
			ranking->scores[index_of(other->finding.cause)] +=
				contended->ns * other->ns / own;
	}
}

static void add_lack(struct ranking *ranking, const struct why_missing *missing, double share)
{
	unsigned int i = 0;

	while (i < ranking->nr_lacks && ranking->lacks[i].missing != missing)
		i++;
	if (!missing || i == WHY_ITEMS_MAX)
		return;

	ranking->lacks[i].missing = missing;
	ranking->lacks[i].share += share;
	ranking->nr_lacks = max(ranking->nr_lacks, i + 1);
}

static int largest_first(const void *a, const void *b)
{
	const struct lack *x = a, *y = b;

	return (x->share < y->share) - (x->share > y->share);
}

/* What the verdict itself lacks comes first, whatever its share. */
static void list_missing(struct why *why, struct ranking *ranking, const struct why_blame *leaf)
{
	struct why_report *report = why->report;

	if (leaf)
		add_lack(ranking, leaf->finding.missing, 2);
	qsort(ranking->lacks, ranking->nr_lacks, sizeof(*ranking->lacks), largest_first);
	for (unsigned int i = 0; i < ranking->nr_lacks; i++) {
		const struct why_missing *missing = ranking->lacks[i].missing;

		if (ranking->lacks[i].share >= MISSING_SHARE)
			report->missing[report->nr_missing++] = (struct why_advice){
				missing->what, why_missing__options(missing, why->model),
			};
	}
}

const struct why_blame *why__rank(struct why *why)
{
	const struct snapshot_incident *incident = &why->model->info->incident;
	const struct why_candidate *stall = why->stalls;
	const u64 threshold = stall->from == incident->began ? incident->threshold : 0;
	struct why_report *report = why->report;
	struct ranking ranking = { };
	const struct why_blame *blame;
	unsigned int verdict = 0;

	why_blame__for_each(&why->root, blame) {
		const unsigned int i = index_of(blame->finding.cause);
		const double share = blame->ns / (stall->to - stall->from);

		/* Its children have its time. */
		if (blame->finding.other)
			continue;

		if (why_cause__has(blame->finding.cause, WHY_CONTENTION))
			pass_on_contention(&ranking, blame, threshold);
		ranking.scores[i] += blame->ns;
		report->shares[i].share += share;
		add_lack(&ranking, blame->finding.missing, share);
		if (!ranking.best[i] || blame->ns > ranking.best[i]->ns)
			ranking.best[i] = blame;
	}

	for (unsigned int i = 0; i < report->nr_shares; i++) {
		if (ranking.scores[i] > ranking.scores[verdict])
			verdict = i;
	}
	list_missing(why, &ranking, ranking.best[verdict]);
	return ranking.best[verdict];
}
