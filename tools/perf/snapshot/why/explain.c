// SPDX-License-Identifier: GPL-2.0
/* From a model to a report: choose the stall, walk it, rank the causes, and put it in words. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <linux/string.h>

#include "snapshot/base/units.h"
#include "snapshot/model/cgroups.h"
#include "snapshot/model/cpus.h"
#include "snapshot/why/locks.h"
#include "snapshot/why/why.h"

#define FUNCTIONS_WIDTH	32
#define STACK_WIDTH	72
#define WAY_MAX		3

void why_text__add(struct why_text *text, const char *format, ...)
{
	const size_t len = strlen(text->s);
	va_list args;

	va_start(args, format);
	vsnprintf(text->s + len, sizeof(text->s) - len, format, args);
	va_end(args);
}

struct why_thread why_thread__of(const struct model *model, const struct model_thread *thread)
{
	struct why_thread result = { };

	if (thread) {
		result.pid = thread->pid;
		result.tid = thread->tid;
		memcpy(result.comm, thread->comm, sizeof(result.comm));
		strlcpy(result.cgroup, model__cgroup_of(model, thread, NULL).s, sizeof(result.cgroup));
		strlcpy(result.unit, model_path__unit(result.cgroup).s, sizeof(result.unit));
	}
	return result;
}

static struct why_text name_of(const char *comm, u32 tid)
{
	struct why_text text = { };

	why_text__add(&text, "%s (%u)", *comm ? comm : "a thread", tid);
	return text;
}

struct why_text why_thread__text(const struct why_thread *thread)
{
	return name_of(thread->comm, thread->tid);
}

struct why_text why__name(const struct model_thread *thread)
{
	return thread ? name_of(thread->comm, thread->tid) : name_of("", 0);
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

struct why_share *why_report__share(struct why_report *report, const char *kind)
{
	for (unsigned int i = 0; i < report->nr_shares; i++) {
		if (!strcmp(report->shares[i].kind, kind))
			return &report->shares[i];
	}
	report->shares[report->nr_shares].kind = kind;
	return &report->shares[report->nr_shares++];
}

/* Every report has the same keys, whatever its verdict. */
static void list_causes(struct why_report *report)
{
	const struct why_cause *cause;

	report->kind = why_cause__kind(NULL);
	report->cause = report->kind;
	why_report__share(report, report->kind);
	why_causes__for_each(cause) {
		if (cause->describe)
			why_report__share(report, why_cause__kind(cause));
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
		if (path[i]->pid != path[i - 1]->pid && path[i]->pid != path[description->nr_path - 1]->pid)
			why_text__add(text, "%s%s", nr++ ? ", " : " by way of ",
				      why__name(path[i]->process).s);
	}
}

static void add_sentence(struct why *why, const struct why_link *link, const struct why_blame *leaf,
			 const struct why_description *description)
{
	const struct why_text functions = why_stack__text(&link->stack, why->model, /*kernel=*/false,
							  FUNCTIONS_WIDTH);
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
	if (*report->culprit.unit && strcmp(report->culprit.unit, victim->unit))
		why_text__add(text, "; %s is in %s", report->culprit.comm, report->culprit.unit);
}

static int add_verdict(struct why *why, const struct why_blame *leaf)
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

static void add_missing(struct why *why, const struct why_missing *missing)
{
	why->report->missing[0] = (struct why_advice){
		missing->what, why_missing__options(missing, why->model),
	};
	why->report->nr_missing = 1;
}

/* An alert must be able to tell a healthy machine from one that cannot be explained. */
static void give_no_verdict(struct why *why, const struct why_missing *missing)
{
	struct why_report *report = why->report;

	if (missing != &why_missing_stall && missing != &why_missing_delay) {
		why_text__add(&report->text, "%s", missing->what);
		add_missing(why, missing);
		return;
	}

	report->kind = "none";
	report->cause = report->kind;
	if (missing == &why_missing_delay)
		why_text__add(&report->text, "%s", missing->what);
	else
		why_text__add(&report->text, "no thread was held up for %s or more; waiting for work is idle time",
			      snapshot_time_text(why->least).s);
	if (!model__has_wait_stacks(why->model))
		add_missing(why, &why_missing_calls);
}

/*
 * A thread that has served others meanwhile says nothing about this request or goroutine. Nor,
 * until the stall has ended, does one that may have put it aside and gone to sleep.
 */
static bool was_elsewhere(const struct why *why, const struct why_blame *leaf)
{
	const struct snapshot_incident *incident = &why->model->info->incident;
	const struct why_candidate *stall = why->stalls;

	if (!incident->migrates || stall->from != incident->began ||
	    (leaf->finding.cause && leaf->finding.cause->claim_stall))
		return false;
	if (!incident->ended)
		return why_cause__has(leaf->finding.cause, WHY_TIMEOUT);
	return why__longest_period(stall->thread, stall->from, stall->to) <
	       (stall->to - stall->from) / 2;
}

static void add_stalls(struct why *why)
{
	const struct snapshot_head *head = &why->model->info->head;
	struct why_report *report = why->report;

	report->to_wall = head->wall_time ? head->wall_time - head->time : 0;
	for (unsigned int i = 0; i < WHY_STALLS_MAX; i++) {
		const struct why_candidate *stall = &why->stalls[i];

		report->stalls[i] = (struct why_stall){
			why_thread__of(why->model, stall->thread), stall->from, stall->to,
			stall->nr_repeats, stall->repeated,
		};
	}
}

int why__explain(struct why_report *report, struct model *model,
		 const struct snapshot_input *input, struct model_thread *victim, u64 from, u64 to)
{
	struct why why = { model, input, .report = report };
	const struct why_blame *leaf = NULL;
	const struct why_missing *missing;
	int err = 0;

	snapshot_id_map__init(&why.notes);
	list_causes(report);
	why_locks__find_handovers(&why);
	missing = why__choose_stall(&why, victim, from, to);
	add_stalls(&why);

	if (!missing) {
		why__walk(&why, why.stalls);
		leaf = why__find_leaf(&why, why.stalls);
		why__add_shares(&why, leaf);
	}
	if (!leaf)
		give_no_verdict(&why, missing ?: &why_missing_activity);
	else if (was_elsewhere(&why, leaf))
		give_no_verdict(&why, &why_missing_migration);
	else
		err = add_verdict(&why, leaf);

	for (unsigned int i = 0; i < report->nr_shares; i++) {
		if (!strcmp(report->shares[i].kind, report->kind))
			report->share = report->shares[i].share;
	}
	why_blame__exit(&why.root);
	why__free_notes(&why);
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
