// SPDX-License-Identifier: GPL-2.0
/* The thread could have run, but others had its CPU. */
#include "snapshot/model/cpus.h"
#include "snapshot/why/cause.h"

/* Without a reading of the quotas, throttling on a busy CPU looks just the same. */
static void claim_runnable(struct why_runnable *runnable)
{
	const struct model *model = runnable->model;
	const bool knows_quotas = model__knows_quotas(model, runnable->interval->to);

	if (!model__had_idle_cpu(model, runnable->interval))
		why_runnable__take(runnable, 1, knows_quotas ? NULL : &why_missing_quotas);
}

static void describe(struct why_description *description)
{
	const struct model_rival rival = model__find_rival(description->model, description->thread,
							   description->pieces);
	struct why_text *clause = &description->culprit.clause;

	why_text__add(&description->action, "waited for a CPU");
	description->culprit.thread = rival.thread;
	description->culprit.ns = min(description->culprit.ns, rival.ns);
	description->culprit.ran = true;
	description->culprit.action = "had that CPU";
	if (rival.nr_threads > 1)
		description->culprit.action = "had that CPU, with the rest of its program";
	why_text__add(clause, " while %s", why__name(rival.thread).s);
	if (rival.nr_threads > 1)
		why_text__add(clause, " and %u more of %s", rival.nr_threads - 1,
			      rival.thread->process->comm);
	why_text__add(clause, " had it");
}

const struct why_cause why_cause_preempted = {
	.name		= "preempted",
	.flags		= WHY_CONTENTION | WHY_DONE_TO_IT,
	.claim_runnable	= claim_runnable,
	.describe	= describe,
};
