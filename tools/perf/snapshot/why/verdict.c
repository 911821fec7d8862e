// SPDX-License-Identifier: GPL-2.0
/* From a leaf of the tree of blame to the report's chain and its sentence. */
#include <string.h>

#include "snapshot/base/units.h"
#include "snapshot/model/cpus.h"
#include "snapshot/why/locks.h"
#include "snapshot/why/why.h"

#define FUNCTIONS_WIDTH	32
#define STACK_WIDTH	72
#define WAY_MAX		3

static struct why_link *add_link(struct why *why, const struct model_thread *thread,
				 const struct why_blame *blame, u64 ns)
{
	const unsigned int index = why->report->nr_links++;
	struct why_link *link = &why->report->chain[index];
	const struct model_interval *piece;

	why->blames[index] = blame;
	why->threads[index] = thread;
	*link = (struct why_link){
		why_thread__of(why->model, thread), "unseen", .from = UINT64_MAX, .ns = ns,
	};
	snapshot_array__for_each(&blame->pieces, piece) {
		const struct why_span span = { piece->to, piece->from };

		model__add(why->model, &link->spans, &span, sizeof(span));
		link->from = min(link->from, piece->from);
		link->to = max(link->to, piece->to);
	}
	snapshot_array__sort(&link->spans, sizeof(struct why_span));
	return link;
}

static void mark_running(struct why_link *link)
{
	link->ran = true;
	link->state = snapshot_task_state__name(SNAPSHOT_STATE_RUNNING);
}

/* For a link that waited for the next, or whose cause is unknown. */
static void describe_wait(struct why_link *link, const struct why_blame *blame)
{
	const struct model_thread *other = blame->finding.other;

	if (blame->longest.waiting)
		why_text__add(&link->text, blame->longest.open ? "was still waiting" : "waited");
	else
		why_text__add(&link->text, other ? "had yet to be started" : "was not seen");
	if (link->futex)
		why_text__add(&link->text, " on futex %#llx", (unsigned long long)link->futex);
	if (other)
		why_text__add(&link->text, blame->longest.waiting ? " for %s" : " by %s",
			      why__name(other).s);
}

static void describe_blame(struct why_description *description, const struct why_blame *blame)
{
	description->thread = blame->thread;
	description->other = blame->finding.other;
	description->pieces = &blame->pieces;
	description->longest = &blame->longest;
	description->own = model__sample(description->model, blame->longest.own);
	description->waker = model__sample(description->model, blame->longest.waker);
	description->inferred = blame->finding.missing;
	description->culprit.ns = blame->ns;
	description->action = (struct why_text){ };
	description->path[description->nr_path++] = blame->thread;
}

/* Add the link of @blame. Of those that have a clause for the verdict, the last counts. */
static struct why_link *add_blame(struct why *why, const struct why_blame *blame,
				  struct why_description *description)
{
	const struct model_sample *own = model__sample(why->model, blame->longest.own);
	const struct why_cause *cause = blame->finding.cause, *via = blame->finding.via;
	struct why_link *link = add_link(why, blame->thread, blame, blame->ns);

	if (cause && cause->claim_runnable && (blame->longest.runnable || !cause->claim_tick))
		link->state = snapshot_task_state__name(SNAPSHOT_STATE_RUNNABLE);
	else if (why_cause__has(cause, WHY_ON_CPU) && !(cause->own && blame->longest.waiting))
		mark_running(link);
	else if (blame->longest.waiting || via)
		link->state = "waiting";
	if (!cause && blame->longest.waiting && why_locks__is_futex(own))
		link->futex = own->argument;

	describe_blame(description, blame);
	if (via)
		via->describe_edge(description);
	link->text = description->action;
	if (!cause && !*link->text.s)
		describe_wait(link, blame);
	why->report->inferred |= blame->finding.missing && (cause || via);
	return link;
}

/* A cause of the same kind may know more, now that it has all of the time together. */
static const struct why_cause *refine(const struct why_cause *cause,
				      struct why_description *description)
{
	const struct why_cause *finer;

	why_causes__for_each(finer) {
		if (finer->refines && !strcmp(why_cause__kind(finer), cause->name) &&
		    finer->refines(description))
			return finer;
	}
	return cause;
}

static void set_kind(struct why *why, const struct why_blame *leaf, const char *kind)
{
	const double share = leaf->ns / (why->stalls[0].to - why->stalls[0].from);

	why_report__share(why->report, why_cause__kind(leaf->finding.cause))->share -= share;
	why_report__share(why->report, kind)->share += share;
	why->report->kind = kind;
}

static void add_cause(struct why *why, struct why_link *link, const struct why_blame *leaf,
		      struct why_description *description)
{
	const struct why_cause *cause = refine(leaf->finding.cause, description), *named = cause;
	struct why_report *report = why->report;

	/* What the holder of a kernel lock computes, it computes in the kernel. */
	if (link->ran && why_cause__has(leaf->parent->finding.via, WHY_IN_KERNEL))
		named = leaf->parent->finding.via;

	description->kind = why_cause__kind(named);
	description->cause = named->name;
	cause->describe(description);
	set_kind(why, leaf, description->kind);
	report->cause = description->cause;
	link->text = description->action;
	if (!why_cause__has(cause, WHY_DONE_TO_IT))
		report->culprit = link->thread;
	if (!description->culprit.thread)
		return;

	link = add_link(why, description->culprit.thread, leaf, description->culprit.ns);
	why_text__add(&link->text, "%s", description->culprit.action);
	if (description->culprit.ran)
		mark_running(link);
	report->culprit = link->thread;
}

/* Where a thread's own work is the verdict, whoever made that take longer is still named. */
static void add_contention(struct why *why, const struct why_blame *leaf, struct why_text *text)
{
	for (const struct why_blame *other = leaf->parent->child; other; other = other->sibling) {
		struct model_rival rival;

		if (other->thread != leaf->thread || other->ns < leaf->ns / 2 ||
		    !why_cause__has(leaf->finding.cause, WHY_OWN_WORK) ||
		    !why_cause__has(other->finding.cause, WHY_CONTENTION))
			continue;

		rival = model__find_rival(why->model, other->thread, &other->pieces);
		if (rival.thread)
			why_text__add(text, "; it also waited %s for a CPU, which %s had most",
				      snapshot_time_text(other->ns).s, why__name(rival.thread).s);
	}
}

/* The programs between the victim and the end of the chain, one of which may be what to mend. */
static void add_way(const struct why_description *description, struct why_text *text)
{
	const struct model_thread *const *path = description->path;
	unsigned int nr = 0;

	for (unsigned int i = 1; i + 1 < description->nr_path && nr < WAY_MAX; i++) {
		if (path[i]->pid != path[i - 1]->pid &&
		    path[i]->pid != path[description->nr_path - 1]->pid)
			why_text__add(text, "%s%s", nr++ ? ", " : " by way of ",
				      why__name(path[i]->process).s);
	}
}

/* A thread's own name may not say which program to look at. */
static void add_whereabouts(struct why *why, struct why_text *text)
{
	const struct why_thread *culprit = &why->report->culprit;
	const struct why_stall *stall = why->report->stalls;
	const struct model_thread *thread = model__thread_at(why->model, culprit->tid, stall->to);
	const char *program = thread && culprit->tid ? thread->process->comm : "";
	const bool renamed = *program && strcmp(program, culprit->comm) &&
			     culprit->pid != stall->victim.pid;
	const bool elsewhere = *culprit->unit && strcmp(culprit->unit, stall->victim.unit);

	if (renamed || elsewhere)
		why_text__add(text, "; %s is", culprit->comm);
	if (renamed)
		why_text__add(text, " a thread of %s", program);
	if (elsewhere)
		why_text__add(text, " in %s", culprit->unit);
}

static void add_sentence(struct why *why, const struct why_link *link, const struct why_blame *leaf,
			 const struct why_description *description)
{
	const struct why_text functions =
		why_stack__text(&link->stack, why->model, /*kernel=*/false, FUNCTIONS_WIDTH);
	struct why_report *report = why->report;
	const struct why_thread *victim = &report->stalls[0].victim;
	struct why_text *text = &report->text;

	why_text__add(text, "%s %s for %s", why_thread__text(&link->thread).s, link->text.s,
		      snapshot_time_text(link->ns).s);
	if (description->culprit.thread)
		why_text__add(text, "%s", description->culprit.clause.s);
	else if (*functions.s)
		why_text__add(text, " in %s", functions.s);
	why_text__add(text, "%s", description->afterword.s);
	if (leaf->thread != why->stalls[0].thread)
		why_text__add(text, ", and held up %s%s", why_thread__text(victim).s,
			      description->through.s);
	if (!*description->through.s)
		add_way(description, text);
	if (!leaf->finding.cause)
		why_text__add(text, "; %s", leaf->finding.missing->what);
	add_contention(why, leaf, text);
	add_whereabouts(why, text);
}

int why__add_verdict(struct why *why, const struct why_blame *leaf)
{
	struct why_description description = { why, why->model, .report = why->report };
	const struct why_blame *path[WHY_DEPTH_MAX + 1];
	const unsigned int nr = why_blame__path(leaf, path);
	struct why_report *report = why->report;
	struct why_link *link = NULL;
	int err;

	for (unsigned int i = 0; i < nr; i++)
		link = add_blame(why, path[i], &description);
	if (leaf->finding.cause)
		add_cause(why, link, leaf, &description);

	err = why__find_stacks(why);
	for (struct why_link *each = report->chain; each < report->chain + report->nr_links; each++)
		each->where = why_stack__text(&each->stack, why->model, /*kernel=*/true,
					      STACK_WIDTH);
	add_sentence(why, link, leaf, &description);
	return err;
}
