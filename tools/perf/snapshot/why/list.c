// SPDX-License-Identifier: GPL-2.0
/* The file is read once for all verdicts, but once more for each that is to have its stacks. */
#include <errno.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "util/session.h"
#include "snapshot/analyze/input.h"
#include "snapshot/arch/arch.h"
#include "snapshot/why/list.h"
#include "snapshot/why/why.h"

#define FOUND_MAX	512

/* The worst have stacks, and so has the worst of each culprit. The rest have its function. */
#define NAMED_FIRST	8
#define NAMED_MAX	24

#define FUNCTIONS_WIDTH	32

struct lister {
	struct why why;
	const struct snapshot_input *input;
	struct strbuf *rows;
	size_t first_row;
	u64 to_wall, after;
	unsigned int nr_named;
};

#define copy_text(to, from)	strlcpy(to, from, sizeof(to))

static const char *program_of(const struct model_thread *thread)
{
	return *thread->process->comm ? thread->process->comm : thread->comm;
}

/* A cause that is no thread's doing names something else. */
static void name_culprit(struct why_listed *row, const struct why_report *report,
			 const struct model *model)
{
	const struct model_thread *thread = model__thread_at(model, report->culprit.tid,
							     report->stalls[0].to);

	row->culprit_tid = report->culprit.tid;
	copy_text(row->culprit, thread ? program_of(thread) : report->culprit.comm);
	copy_text(row->unit, report->culprit.unit);
	for (unsigned int i = 0; !*row->culprit && i < report->nr_details; i++)
		copy_text(row->culprit, report->details[i].text);
}

/* Whoever waits does so in the C library, so there it is the callers that tell. */
static void name_function(struct why_listed *row, const struct why_report *report,
			  const struct model *model)
{
	const struct why_link *last = &report->chain[report->nr_links - 1];

	if (report->nr_links)
		copy_text(row->function, why_stack__text(&last->stack, model, /*kernel=*/false,
							 last->ran ? 1 : FUNCTIONS_WIDTH).s);
}

static const struct why_listed *find_like(const struct lister *lister, const struct why_listed *row)
{
	const struct why_listed *each = (const void *)lister->rows->buf + lister->first_row;

	for (; (const void *)each < snapshot_array__end(lister->rows); each++) {
		if (each->culprit_tid == row->culprit_tid && !strcmp(each->cause, row->cause) &&
		    !strcmp(each->culprit, row->culprit))
			return each;
	}
	return NULL;
}

static int fill(struct lister *lister, struct why_listed *row, bool with_stacks)
{
	struct why_report *report = zalloc(sizeof(*report));
	struct why *why = &lister->why;
	int err;

	why->input = with_stacks ? lister->input : NULL;
	lister->nr_named += with_stacks;
	err = report ? why__explain_chosen(why, report, NULL) : -ENOMEM;
	if (!err) {
		const char *cgroup = report->stalls[0].victim.cgroup;
		const ssize_t excess = strlen(cgroup) + 1 - sizeof(row->victim_cgroup);

		copy_text(row->kind, report->kind);
		copy_text(row->cause, report->cause);
		copy_text(row->text, report->text.s);
		copy_text(row->victim_cgroup, cgroup + max_t(ssize_t, 0, excess));
		name_culprit(row, report, why->model);
		name_function(row, report, why->model);
	}
	why_report__delete(report);
	return err;
}

static void add_victim(struct why_listed *row, const struct model_thread *thread)
{
	for (unsigned int i = 0; i < WHY_LISTED_VICTIMS; i++) {
		if (!*row->victims[i])
			copy_text(row->victims[i], program_of(thread));
		if (!strcmp(row->victims[i], program_of(thread)))
			return;
	}
}

/* @found has the @nr that may have been held up with it. */
static int add_row(struct lister *lister, const struct why_found *stall,
		   const struct why_found *found, unsigned int nr)
{
	const struct why_candidate *own = &stall->stall;
	struct why_listed row = {
		own->from + lister->to_wall, own->to + lister->to_wall,
		own->lost ?: own->to - own->from, own->thread->pid, own->thread->tid,
		.has_date = !!lister->to_wall,
	};
	const bool named = lister->nr_named < NAMED_FIRST;
	const struct why_listed *like;
	int err;

	if (row.to <= lister->after)
		return 0;

	copy_text(row.host, lister->input->session->header.env.hostname ?: "");
	add_victim(&row, own->thread);
	for (unsigned int i = 0; i < nr; i++) {
		if (found[i].leader == stall)
			add_victim(&row, found[i].stall.thread);
	}

	lister->why.stalls[0] = *own;
	err = fill(lister, &row, named);
	like = named ? NULL : find_like(lister, &row);
	if (like)
		copy_text(row.function, like->function);
	else if (!err && !named && lister->nr_named < NAMED_MAX)
		err = fill(lister, &row, /*with_stacks=*/true);
	return err ?: strbuf_add(lister->rows, &row, sizeof(row));
}

static int add_trouble(struct lister *lister, const struct why_trouble *trouble)
{
	const u64 time = (trouble->hit ? trouble->hit->time : lister->why.model->end) +
			 lister->to_wall;
	struct why_listed row = { time, time + 1, .has_date = !!lister->to_wall };
	struct why_report *report;
	int err;

	if (time <= lister->after)
		return 0;

	report = zalloc(sizeof(*report));
	lister->why.input = lister->nr_named++ < NAMED_MAX || trouble->fatal ? lister->input : NULL;
	err = report ? why__explain_trouble(&lister->why, report, trouble) : -ENOMEM;
	if (!err) {
		/* A chunk may have the same report, and does not know what it has led to. */
		row.lost = trouble->fatal;
		row.pid = report->culprit.pid;
		row.tid = report->culprit.tid;
		copy_text(row.host, lister->input->session->header.env.hostname ?: "");
		copy_text(row.kind, report->kind);
		copy_text(row.cause, report->cause);
		copy_text(row.text, report->text.s);
		copy_text(row.function, report->kernel.function);
		copy_text(row.victims[0], report->culprit.comm);
		name_culprit(&row, report, lister->why.model);
	}
	why_report__delete(report);
	return err ?: strbuf_add(lister->rows, &row, sizeof(row));
}

static int list_model(struct lister *lister, struct model *model)
{
	const struct why_found incident = { .stall = why__incident(model) };
	struct why_found *found = calloc(FOUND_MAX, sizeof(*found));
	int err = found ? 0 : -ENOMEM;
	const struct why_trouble *trouble;
	struct strbuf troubles = { };
	unsigned int nr;

	why__begin(&lister->why, model, lister->input);
	nr = found ? why__find_all(&lister->why, found, FOUND_MAX) : 0;
	if (!err && incident.stall.from && incident.stall.thread)
		err = add_row(lister, &incident, NULL, 0);
	for (unsigned int i = 0; !err && i < nr; i++) {
		if (found[i].leader == &found[i])
			err = add_row(lister, &found[i], found, nr);
	}
	why__list_troubles(model, &troubles);
	snapshot_array__for_each(&troubles, trouble)
		err = err ?: add_trouble(lister, trouble);
	strbuf_release(&troubles);
	why__end(&lister->why);
	free(found);
	if (err == -ENOMEM)
		pr_err("Out of memory for the stalls of %s.\n", lister->input->data.path);
	return err;
}

int why__list(struct strbuf *rows, const char *path, bool force, u64 after, u64 looked[2])
{
	struct snapshot_input input;
	struct lister lister = {
		.input = &input, .rows = rows, .first_row = rows->len, .after = after,
	};
	struct model model;
	int err;

	snapshot_input__init(&input);
	input.data.force = force;
	err = snapshot_input__open(&input, path);
	if (!err) {
		lister.to_wall = snapshot_input__to_wall(&input);
		model__init(&model, &input.info,
			    snapshot_arch__find_by_uname(input.session->header.env.arch));
		why__prepare(&model);
		err = model__read(&model, &input) ?: list_model(&lister, &model);
		looked[0] = model.first + lister.to_wall;
		looked[1] = model.end + lister.to_wall;
		model__exit(&model);
	}
	snapshot_input__exit(&input);
	return err;
}
