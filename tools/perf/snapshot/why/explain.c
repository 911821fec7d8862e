// SPDX-License-Identifier: GPL-2.0
/* From a model to a report: choose the stall, walk it, rank the causes, and put it in words. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "snapshot/base/units.h"
#include "snapshot/why/locks.h"
#include "snapshot/why/why.h"

#define FUNCTIONS_WIDTH	32
#define STACK_WIDTH	72

void why_text__add(struct why_text *text, const char *format, ...)
{
	const size_t len = strlen(text->s);
	va_list args;

	va_start(args, format);
	vsnprintf(text->s + len, sizeof(text->s) - len, format, args);
	va_end(args);
}

struct why_thread why_thread__of(const struct model_thread *thread)
{
	struct why_thread result = { };

	if (thread) {
		result.pid = thread->pid;
		result.tid = thread->tid;
		memcpy(result.comm, thread->comm, sizeof(result.comm));
	}
	return result;
}

struct why_text why_thread__text(struct why_thread thread)
{
	struct why_text text = { };

	why_text__add(&text, "%s (%u)", *thread.comm ? thread.comm : "a thread", thread.tid);
	return text;
}

struct strbuf *why__notes(struct why *why, const void *owner, long key, bool *is_new)
{
	struct hashmap *notes = snapshot_id_map__findnew(&why->notes, (long)owner, sizeof(*notes));
	struct strbuf *array = NULL;

	if (notes && !notes->hash_fn)
		snapshot_id_map__init(notes);
	if (notes) {
		*is_new = !snapshot_id_map__find(notes, key);
		array = snapshot_id_map__findnew(notes, key, sizeof(*array));
	}
	if (!array)
		why->model->err = -ENOMEM;
	return array;
}

static void free_notes(struct why *why)
{
	struct hashmap_entry *owner, *entry;
	size_t i, j;

	hashmap__for_each_entry((&why->notes), owner, i) {
		struct hashmap *notes = owner->pvalue;

		hashmap__for_each_entry(notes, entry, j)
			strbuf_release(entry->pvalue);
		snapshot_id_map__clear(notes);
	}
	snapshot_id_map__clear(&why->notes);
}

static struct why_detail *findnew_detail(struct why_report *report, const char *key)
{
	for (unsigned int i = 0; i < report->nr_details; i++) {
		if (!strcmp(report->details[i].key, key))
			return &report->details[i];
	}
	report->details[report->nr_details].key = key;
	return &report->details[report->nr_details++];
}

struct why_detail *why_description__detail(struct why_description *description, const char *key)
{
	return findnew_detail(description->report, key);
}

/* Every report has the same keys, whatever its verdict. */
static void list_causes(struct why_report *report)
{
	const struct why_cause *cause;

	report->cause = "unknown";
	report->shares[report->nr_shares++].cause = report->cause;
	why_causes__for_each(cause) {
		report->shares[report->nr_shares++].cause = cause->name;
		for (const char *const *key = cause->details; key && *key; key++)
			findnew_detail(report, *key);
	}
}

static struct why_link *add_link(struct why *why, const struct model_thread *thread,
				 const struct why_blame *blame, u64 ns)
{
	const unsigned int index = why->report->nr_links++;
	struct why_link *link = &why->report->chain[index];
	const struct model_interval *piece;

	why->blames[index] = blame;
	why->threads[index] = thread;
	*link = (struct why_link){ why_thread__of(thread), "unseen", .from = UINT64_MAX, .ns = ns };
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
static void describe_wait(struct why_link *link, const struct model *model,
			  const struct why_blame *blame)
{
	const struct model_sample *own = model__sample(model, blame->longest.own);
	const struct model_thread *other = blame->finding.other;

	if (!blame->longest.waiting) {
		why_text__add(&link->text, other ? "had yet to be started" : "was not seen");
	} else {
		why_text__add(&link->text, blame->longest.open ? "was still waiting" : "waited");
		link->futex = why_locks__is_futex(own) ? own->argument : 0;
	}
	if (link->futex)
		why_text__add(&link->text, " on futex %#llx", (unsigned long long)link->futex);
	if (other)
		why_text__add(&link->text, blame->longest.waiting ? " for %s" : " by %s",
			      why_thread__text(why_thread__of(other)).s);
}

/* Add the links from the victim to @blame, and return the last. */
static struct why_link *add_path(struct why *why, const struct why_blame *blame)
{
	const struct why_cause *cause = blame->finding.cause;
	struct why_link *link;

	if (blame->parent->thread)
		add_path(why, blame->parent);

	link = add_link(why, blame->thread, blame, blame->ns);
	if (cause && cause->claim_runnable)
		link->state = snapshot_task_state__name(SNAPSHOT_STATE_RUNNABLE);
	else if (why_cause__has(cause, WHY_ON_CPU) && !(cause->own && blame->longest.waiting))
		mark_running(link);
	else if (blame->longest.waiting)
		link->state = "waiting";
	if (!cause)
		describe_wait(link, why->model, blame);
	return link;
}

static void add_cause(struct why *why, struct why_link *link, const struct why_blame *leaf,
		      struct why_description *description)
{
	const struct why_cause *cause = leaf->finding.cause;
	struct why_report *report = why->report;

	report->cause = cause->name;
	report->inferred = leaf->finding.missing;
	cause->describe(description);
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

static int add_verdict(struct why *why, const struct why_blame *leaf)
{
	struct why_description description = {
		why, why->model, leaf->thread, &leaf->pieces, &leaf->longest, leaf->finding.missing,
		.culprit.ns = leaf->ns, .report = why->report,
	};
	struct why_link *link = add_path(why, leaf);
	struct why_report *report = why->report;
	struct why_text *text = &report->text, functions;
	int err;

	if (leaf->finding.cause)
		add_cause(why, link, leaf, &description);

	err = why__find_stacks(why);
	for (struct why_link *each = report->chain; each < report->chain + report->nr_links; each++)
		each->where = why_stack__text(&each->stack, why->model, /*kernel=*/true,
					      STACK_WIDTH);
	functions = why_stack__text(&link->stack, why->model, /*kernel=*/false, FUNCTIONS_WIDTH);

	why_text__add(text, "%s %s for %s", why_thread__text(link->thread).s, link->text.s,
		      snapshot_time_text(link->ns).s);
	if (description.culprit.thread)
		why_text__add(text, "%s", description.culprit.clause.s);
	else if (*functions.s)
		why_text__add(text, " in %s", functions.s);
	why_text__add(text, "%s", description.afterword.s);
	if (leaf->thread != why->stalls[0].thread)
		why_text__add(text, ", and held up %s",
			      why_thread__text(report->stalls[0].victim).s);
	if (!leaf->finding.cause)
		why_text__add(text, "; %s", leaf->finding.missing->what);
	return err;
}

static void give_no_verdict(struct why *why, const struct why_missing *missing)
{
	struct why_report *report = why->report;

	why_text__add(&report->text, "%s", missing->what);
	report->missing[0].what = missing->what;
	report->missing[0].options = why_missing__options(missing, why->model);
	report->nr_missing = 1;
}

/*
 * A thread that has served others meanwhile says nothing about this request or goroutine. Nor,
 * until the stall has ended, does one that may have put it aside and gone to sleep.
 */
static bool was_elsewhere(const struct why *why, const struct why_blame *leaf)
{
	const struct snapshot_incident *incident = &why->model->info->incident;
	const struct why_candidate *stall = why->stalls;

	if (!incident->migrates || stall->from != incident->began)
		return false;
	if (!incident->ended)
		return why_cause__has(leaf->finding.cause, WHY_TIMEOUT);
	return why__longest_period(stall->thread, stall->from, stall->to) <
	       (stall->to - stall->from) / 2;
}

int why__explain(struct why_report *report, struct model *model,
		 const struct snapshot_input *input, struct model_thread *victim, u64 from, u64 to)
{
	struct why why = { model, input, .report = report };
	const struct why_missing *missing = why__choose_stall(&why, victim, from, to);
	const struct why_blame *leaf = NULL;
	int err = 0;

	snapshot_id_map__init(&why.notes);
	list_causes(report);
	for (unsigned int i = 0; i < WHY_STALLS_MAX; i++)
		report->stalls[i] = (struct why_stall){
			why_thread__of(why.stalls[i].thread), why.stalls[i].from, why.stalls[i].to,
		};

	if (!missing) {
		why__walk(&why);
		leaf = why__rank(&why);
	}
	if (!leaf)
		give_no_verdict(&why, missing ?: &why_missing_activity);
	else if (was_elsewhere(&why, leaf))
		give_no_verdict(&why, &why_missing_migration);
	else
		err = add_verdict(&why, leaf);

	for (unsigned int i = 0; i < report->nr_shares; i++) {
		if (report->shares[i].cause == report->cause)
			report->share = report->shares[i].share;
	}
	why_blame__exit(&why.root);
	free_notes(&why);
	return err ?: model->err;
}

void why_report__delete(struct why_report *report)
{
	for (unsigned int i = 0; report && i < report->nr_links; i++) {
		struct why_link *link = &report->chain[i];

		strbuf_release(&link->spans);
		while (link->stack.nr)
			free(link->stack.names[--link->stack.nr]);
	}
	free(report);
}
