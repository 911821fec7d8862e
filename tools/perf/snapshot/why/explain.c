// SPDX-License-Identifier: GPL-2.0
/* From a model to a report: choose the stall, walk it, rank the causes, and put it in words. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <linux/string.h>

#include "snapshot/base/units.h"
#include "snapshot/model/cgroups.h"
#include "snapshot/why/locks.h"
#include "snapshot/why/why.h"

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
		strlcpy(result.cgroup, model__cgroup_of(model, thread, NULL).s,
			sizeof(result.cgroup));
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
		why_text__add(&report->text,
			      "no thread was held up for %s or more; waiting for work is idle time",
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
	report->near = why->near;
	report->looked = (struct why_span){ why->model->end, why->model->first };
	for (unsigned int i = 0; i < WHY_STALLS_MAX; i++) {
		const struct why_candidate *stall = &why->stalls[i];

		report->stalls[i] = (struct why_stall){
			why_thread__of(why->model, stall->thread), stall->from, stall->to,
			stall->nr_repeats, stall->repeated,
		};
	}
}

void why__begin(struct why *why, struct model *model, const struct snapshot_input *input)
{
	*why = (struct why){ model, .input = input };
	snapshot_id_map__init(&why->notes);
	why_locks__find_handovers(why);
}

int why__explain_chosen(struct why *why, struct why_report *report,
			const struct why_missing *missing)
{
	const struct why_blame *leaf = NULL;
	int err = 0;

	why->report = report;
	list_causes(report);
	add_stalls(why);

	if (!missing) {
		why__walk(why, why->stalls);
		leaf = why__find_leaf(why, why->stalls);
		why__add_shares(why, leaf);
	}
	if (!leaf)
		give_no_verdict(why, missing ?: &why_missing_activity);
	else if (was_elsewhere(why, leaf))
		give_no_verdict(why, &why_missing_migration);
	else
		err = why__add_verdict(why, leaf);

	for (unsigned int i = 0; i < report->nr_shares; i++) {
		if (!strcmp(report->shares[i].kind, report->kind))
			report->share = report->shares[i].share;
	}
	return err ?: why->model->err;
}

int why__explain_trouble(struct why *why, struct why_report *report,
			 const struct why_trouble *trouble)
{
	why->report = report;
	list_causes(report);
	add_stalls(why);
	return why__add_trouble(why, trouble) ?: why->model->err;
}

void why__end(struct why *why)
{
	why_blame__exit(&why->root);
	why__free_notes(why);
}

int why__explain(struct why_report *report, struct model *model,
		 const struct snapshot_input *input, struct why_question question)
{
	struct why_trouble trouble;
	struct why why;
	int err;

	why__begin(&why, model, input);
	why.near = question.near;
	if (!question.victim && !question.to && why__choose_trouble(model, why.near, &trouble))
		err = why__explain_trouble(&why, report, &trouble);
	else
		err = why__explain_chosen(&why, report,
					  why__choose_stall(&why, question.victim, question.from,
							    question.to));
	why__end(&why);
	return err;
}

void why_report__delete(struct why_report *report)
{
	for (unsigned int i = 0; report && i < report->nr_links; i++) {
		struct why_link *link = &report->chain[i];

		strbuf_release(&link->spans);
		while (link->stack.nr)
			free(link->stack.names[--link->stack.nr]);
	}
	if (report) {
		strbuf_release(&report->selected);
		strbuf_release(&report->kernel.cpus);
	}
	free(report);
}
