// SPDX-License-Identifier: GPL-2.0
/* A report from a file: checking the query against it, and reading it as often as that takes. */
#include <errno.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/session.h"
#include "util/time-utils.h"
#include "snapshot/arch/arch.h"
#include "snapshot/analyze/input.h"
#include "snapshot/why/why.h"

static int parse_range(struct snapshot_input *input, const char *text,
		       struct perf_time_interval *range)
{
	struct perf_time_interval *ranges = NULL;
	int room, nr = 0;

	if (perf_time__parse_for_ranges(text, input->session, &ranges, &room, &nr))
		return -EINVAL;

	*range = *ranges;
	free(ranges);
	if (nr == 1)
		return 0;

	pr_err("--time: give one range, as FROM,TO.\n");
	return -EINVAL;
}

/* Make @range all zeroes if neither of its ends was given, and give it both otherwise. */
static int fit_range(struct perf_time_interval *range, const struct model *model, const char *path)
{
	if (!range->start && !range->end)
		return 0;

	range->start = range->start ?: model->first;
	range->end = min_t(u64, range->end ?: model->end, model->end);
	if (range->start < range->end && range->end > model->first)
		return 0;

	pr_err("--time: %s holds only %s,%s.\n", path, snapshot_stamp_text(model->first).s,
	       snapshot_stamp_text(model->end).s);
	return -ERANGE;
}

/* Where no stall is found, the thread that was named or that hit the trigger still has calls. */
static int find_calls(struct why_report *report, const struct snapshot_input *input, u32 tid,
		      u64 until)
{
	const struct snapshot_head *head = &input->info.head;
	const struct why_stall *stall = report->stalls;
	const bool triggered = head->cause == SNAPSHOT_CAUSE_TRIGGER && (s64)head->tid > 0;
	struct why_last_calls *calls = &report->calls;

	calls->tid = stall->victim.tid ?: tid;
	if (!calls->tid && triggered)
		calls->tid = head->tid;
	if (!until && triggered && calls->tid == head->tid)
		until = head->time;
	if (!until && stall->victim.tid)
		until = stall->to;
	return why_last_calls__find(calls, input, until);
}

static int list_selected(struct why_report *report, const struct model *model)
{
	const struct model_thread *thread;
	int err = 0;

	list_for_each_entry(thread, &model->threads, node) {
		if (!err && !thread->left_out)
			err = strbuf_add(&report->selected, &thread->tid, sizeof(thread->tid));
	}
	return err;
}

static int explain_file(struct why_report *report, struct model *model,
			struct snapshot_input *input, const struct why_query *query)
{
	struct perf_time_interval asked = { }, range;
	const char *path = query->name ?: input->data.path;
	struct model_thread *victim;
	int err;

	err = query->time ? parse_range(input, query->time, &asked) : 0;
	err = err ?: model__read(model, input) ?: why__select(model, &query->selectors, path);
	if (err)
		return err;

	victim = query->tid ? model__thread_at(model, query->tid, asked.end ?: UINT64_MAX) : NULL;
	if (query->tid && !victim) {
		pr_err("Nothing in %s is about thread %u: it did not run or wake in that time, or is no thread. Leave out --tid to have the victim found.\n",
		       path, query->tid);
		return -ESRCH;
	}

	range = asked;
	err = fit_range(&range, model, path) ?:
	      why__explain(report, model, input,
			   (struct why_question){ victim, range.start, range.end, query->near }) ?:
	      (query->selectors.len ? list_selected(report, model) : 0);
	report->to_wall = snapshot_input__to_wall(input);
	if (model->err)
		pr_err("Out of memory; choose a part of %s with --time.\n", path);
	if (!err && query->with_calls)
		err = find_calls(report, input, query->tid, asked.end);
	return err;
}

struct why_report *why_report__new(const struct why_query *query)
{
	struct why_report *report = zalloc(sizeof(*report));
	struct snapshot_input input;
	struct model model;
	int err;

	if (!report) {
		pr_err("Out of memory.\n");
		return NULL;
	}

	snapshot_input__init(&input);
	input.data.force = query->force;
	err = snapshot_input__open(&input, query->path);
	if (!err) {
		model__init(&model, &input.info,
			    snapshot_arch__find_by_uname(input.session->header.env.arch));
		why__prepare(&model);
		err = explain_file(report, &model, &input, query);
		model__exit(&model);
	}
	snapshot_input__exit(&input);
	if (!err)
		return report;

	why_report__delete(report);
	return NULL;
}
