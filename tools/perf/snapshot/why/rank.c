// SPDX-License-Identifier: GPL-2.0
/* From the tree of blame to one verdict. */
#include "snapshot/model/cpus.h"
#include "snapshot/why/why.h"

/* Missing evidence is worth a mention from this share of the stall on. */
#define MISSING_SHARE	0.1

/* Another program that takes this much of a thread's time is a hog, and no mere load. */
#define HOG_SHARE	0.65

/* By why__kind_index(), which has the unknown first so that it wins a tie. */
struct ranking {
	double scores[WHY_ITEMS_MAX];
	const struct why_blame *best[WHY_ITEMS_MAX];
};

struct lacks {
	struct lack {
		const struct why_missing *missing;
		double share;
	} list[WHY_ITEMS_MAX];
	unsigned int nr;
};

static bool is_own_work(const struct why_blame *blame, const struct why_blame *contended)
{
	return blame->thread == contended->thread &&
	       why_cause__has(blame->finding.cause, WHY_OWN_WORK);
}

static bool has_hog(const struct model *model, const struct why_blame *contended, double own)
{
	const struct model_rival rival = model__find_rival(model, contended->thread,
							   &contended->pieces);
	const struct model_interval *piece;
	double runnable = 0;

	snapshot_array__for_each(&contended->pieces, piece)
		runnable += piece->runnable * (piece->to - piece->from);
	return rival.thread &&
	       strcmp(rival.thread->process->comm, contended->thread->process->comm) &&
	       min(rival.ns / runnable, 1.0) * contended->ns >= HOG_SHARE * (contended->ns + own);
}

/*
 * A thread that has much to do on a busy machine is also preempted, maybe for longer. Its own
 * work is the cause if that alone was too much for the trigger, or half of that in another
 * thread than the victim, and was an eighth of both. With no trigger, it must be a third.
 */
static void pass_on_contention(struct ranking *ranking, const struct model *model,
			       const struct why_blame *contended, u64 threshold)
{
	const struct why_blame *other;
	double own = 0;

	for (other = contended->parent->child; other; other = other->sibling)
		own += is_own_work(other, contended) ? other->ns : 0;

	if (contended->parent->thread)
		threshold /= 2;
	if ((threshold ? own < threshold || own < contended->ns / 7 : own < contended->ns / 2) ||
	    has_hog(model, contended, own))
		return;

	ranking->scores[why__kind_index(contended->finding.cause)] -= contended->ns;
	for (other = contended->parent->child; other; other = other->sibling) {
		if (is_own_work(other, contended))
			ranking->scores[why__kind_index(other->finding.cause)] +=
				contended->ns * other->ns / own;
	}
}

const struct why_blame *why__find_leaf(struct why *why, const struct why_candidate *stall)
{
	const struct snapshot_incident *incident = &why->model->info->incident;
	const u64 threshold = stall->from == incident->began ? incident->threshold : 0;
	struct ranking ranking = { };
	const struct why_blame *blame;
	unsigned int verdict = 0;

	why_blame__for_each(&why->root, blame) {
		const unsigned int i = why__kind_index(blame->finding.cause);

		/* Its children have its time. */
		if (blame->finding.other)
			continue;

		/* Whatever came before, a deadlock will outlast it. */
		if (why_cause__has(blame->finding.cause, WHY_CYCLE))
			return blame;

		if (why_cause__has(blame->finding.cause, WHY_CONTENTION))
			pass_on_contention(&ranking, why->model, blame, threshold);
		ranking.scores[i] += blame->ns;
		if (!ranking.best[i] || blame->ns > ranking.best[i]->ns)
			ranking.best[i] = blame;
	}

	for (unsigned int i = 0; i < WHY_ITEMS_MAX; i++) {
		if (ranking.scores[i] > ranking.scores[verdict])
			verdict = i;
	}
	return ranking.best[verdict];
}

static void add_lack(struct lacks *lacks, const struct why_missing *missing, double share)
{
	unsigned int i = 0;

	while (i < lacks->nr && lacks->list[i].missing != missing)
		i++;
	if (!missing || i == WHY_ITEMS_MAX)
		return;

	lacks->list[i].missing = missing;
	lacks->list[i].share += share;
	lacks->nr = max(lacks->nr, i + 1);
}

static int largest_first(const void *a, const void *b)
{
	const struct lack *x = a, *y = b;

	return (x->share < y->share) - (x->share > y->share);
}

void why__add_shares(struct why *why, const struct why_blame *leaf)
{
	const struct why_candidate *stall = why->stalls;
	struct why_report *report = why->report;
	const struct why_blame *blame;
	struct lacks lacks = { };

	why_blame__for_each(&why->root, blame) {
		const double share = blame->ns / (stall->to - stall->from);

		if (blame->finding.other)
			continue;

		why_report__share(report, why_cause__kind(blame->finding.cause))->share += share;
		add_lack(&lacks, blame->finding.missing, share);
	}

	/* What the verdict itself lacks comes first, whatever its share. */
	for (blame = leaf; blame; blame = blame->parent)
		add_lack(&lacks, blame->finding.missing, blame == leaf ? 4 : 2);
	qsort(lacks.list, lacks.nr, sizeof(*lacks.list), largest_first);
	for (const struct lack *lack = lacks.list; lack < lacks.list + lacks.nr; lack++) {
		if (lack->share >= MISSING_SHARE)
			report->missing[report->nr_missing++] = (struct why_advice){
				lack->missing->what,
				why_missing__options(lack->missing, why->model),
			};
	}
}
