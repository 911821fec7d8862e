// SPDX-License-Identifier: GPL-2.0
/* Choosing the stack that is shown for each link. Naming one is slow, so few are candidates. */
#include <string.h>
#include <linux/string.h>

#include "snapshot/base/function-list.h"
#include "snapshot/why/stacks.h"
#include "snapshot/why/why.h"

/* So many of the clock's samples are named, to find a link's hottest function. */
#define TICKS_NAMED	48
#define NAME_WIDTH	72

struct choice {
	struct model *model;
	struct strbuf *stacks;			/* the candidates of all links */
	const struct why_link *link;
	const struct why_blame *blame;
	const struct model_thread *thread;
	const struct why_cause *on_cpu;		/* whose samples of the clock are wanted */
};

static void want(const struct choice *choice, u32 sample)
{
	const struct why_named_stack stack = {
		model__sample(choice->model, sample)->number, .user = choice->link,
	};

	if (stack.number)
		model__add(choice->model, choice->stacks, &stack, sizeof(stack));
}

static bool is_wanted(const struct choice *choice, const struct model_tick *tick)
{
	return why__cause_of_tick(model__sample(choice->model, tick->sample)) == choice->on_cpu;
}

static void want_some(const struct choice *choice, const struct strbuf *all)
{
	const struct model_tick *tick;
	struct strbuf ticks = { };
	size_t step, nr = 0;

	why_blame__ticks(choice->blame, choice->model, all, &ticks);
	step = snapshot_array__nr(&ticks, *tick) / TICKS_NAMED + 1;
	snapshot_array__for_each(&ticks, tick) {
		if (is_wanted(choice, tick) && nr++ % step == 0)
			want(choice, tick->sample);
	}
	strbuf_release(&ticks);
}

static void want_ticks(const struct choice *choice)
{
	const struct model_tick *read;

	want_some(choice, &choice->thread->ticks);
	want_some(choice, &choice->thread->deep_ticks);

	/* A stack that the recorder has read is whole, and is as good a sample as any. */
	snapshot_array__for_each(&choice->thread->task_stacks, read) {
		if (read->time >= choice->link->from && read->time <= choice->link->to &&
		    is_wanted(choice, read))
			want(choice, read->sample);
	}
}

static void want_wait(const struct choice *choice, const struct model_interval *wait)
{
	const struct model *model = choice->model;
	const struct model_tick *read;

	want(choice, wait->own);

	/* It may have been read late, so it must agree with the wait's own. */
	snapshot_array__for_each(&choice->thread->task_stacks, read) {
		if (wait->waiting == 1 && read->time >= wait->from && read->time <= wait->to &&
		    why__samples_agree(model__sample(model, read->sample),
				       model__sample(model, wait->own)))
			want(choice, read->sample);
	}
}

static void want_for_link(struct why *why, unsigned int index, struct strbuf *stacks)
{
	const struct why_cause *plain = why__plain_running();
	const struct why_blame *blame = why->blames[index];
	const struct why_cause *cause = blame->finding.cause;
	const struct model_interval *wait = &blame->longest;
	const struct choice choice = {
		why->model, stacks, &why->report->chain[index], blame, why->threads[index],
		why_cause__has(cause, WHY_ON_CPU) ? cause : plain,
	};

	/* A culprit that a cause has added shares the blame of the link before it. */
	if (index && blame == why->blames[index - 1]) {
		if (choice.link->ran)
			want_ticks(&choice);
	} else if (cause == plain || (!wait->own && wait->waiting < 1)) {
		want_ticks(&choice);
	} else {
		want_wait(&choice, wait);
	}
}

static const char *innermost(const struct why_stack *stack)
{
	return stack->names[stack->nr_kernel < stack->nr ? stack->nr_kernel : 0];
}

/* Of the stacks with the program's most frequent function, the longest. */
static struct why_stack *hottest(const struct strbuf *stacks, const struct why_link *link)
{
	struct why_named_stack *named, *other;
	struct why_stack *best = NULL;
	unsigned int most = 0;

	snapshot_array__for_each(stacks, named) {
		struct why_stack *stack = &named->frames;
		unsigned int score = stack->nr - stack->nr_kernel + !stack->nr_kernel;

		if (named->user != link || !stack->nr)
			continue;

		snapshot_array__for_each(stacks, other) {
			if (other->user == link && other->frames.nr &&
			    !strcmp(innermost(&other->frames), innermost(stack)))
				score += 2 * WHY_FRAMES_MAX;
		}
		best = score > most ? stack : best;
		most = max(most, score);
	}
	return best;
}

/* What an inspection has seen is no sample of the file, and has only the kernel's frames. */
static void copy_inspected(struct why_stack *stack, const struct model_sample *sample)
{
	const unsigned int nr = sample->kernel && sample->cpu < 0 ? sample->kernel->nr : 0;

	while (stack->nr < nr && stack->nr < WHY_FRAMES_MAX) {
		stack->names[stack->nr] = strdup(sample->kernel->functions[stack->nr]);
		if (!stack->names[stack->nr])
			break;
		stack->nr_kernel = ++stack->nr;
	}
}

int why__find_stacks(struct why *why)
{
	struct why_report *report = why->report;
	struct strbuf stacks = { };
	int err;

	for (unsigned int i = 0; i < report->nr_links; i++)
		want_for_link(why, i, &stacks);

	err = stacks.len && why->input ? why_stacks__name(&stacks, why->model, why->input) : 0;
	for (unsigned int i = 0; !err && i < report->nr_links; i++) {
		struct why_stack *best = hottest(&stacks, &report->chain[i]);

		/* The link takes over its names. */
		if (best) {
			report->chain[i].stack = *best;
			best->nr = 0;
		} else if (why->input && (!i || why->blames[i] != why->blames[i - 1])) {
			copy_inspected(&report->chain[i].stack,
				       model__sample(why->model, why->blames[i]->longest.own));
		}
	}
	why_stacks__exit(&stacks);
	return err;
}

/* Every thread starts in the C library, and Go's runtime has several frames below each wait. */
static bool is_plumbing(const struct why_stack *stack, unsigned int index)
{
	static const char *const starts[] = {
		"libc_start_call_main", "libc_start_main", "_start", "start_thread", "clone",
		"clone3", NULL
	};

	return *stack->names[index] == '[' ||
	       (index > stack->nr_kernel &&
		snapshot_function_list__has(starts, stack->names[index])) ||
	       (!strcmp(stack->names[stack->nr_kernel], "runtime.gopark") &&
		strstarts(stack->names[index], "runtime."));
}

/* The frames up to where an interrupt, or the way out of the kernel, has come upon the thread. */
static unsigned int count_own_frames(const struct why_stack *stack, const struct model *model)
{
	unsigned int nr = 0;

	while (nr < stack->nr_kernel && !model__begins_context(model, stack->names[nr]))
		nr++;
	return nr;
}

/*
 * The innermost frame that a cause knows says how the thread waits, and the outermost what for. Of
 * a lock or a grace period, it is the caller that tells. Returns the last that was added, or NULL.
 */
static const char *add_kernel_frames(struct why_text *text, const struct why_stack *stack,
				     const struct model *model)
{
	const unsigned int nr = count_own_frames(stack, model);
	const char *inner = NULL, *outer = NULL;

	for (unsigned int i = 0; i < nr; i++) {
		const char *name = stack->names[i];

		if (why__knows_function(name, WHY_IN_KERNEL) && i + 1 < nr)
			outer = stack->names[i + 1];
		else if (inner && why__knows_function(name, WHY_NEVER_IDLE))
			outer = name;
		if (!inner && why__knows_function(name, 0))
			inner = name;
	}
	for (unsigned int i = 0; i < nr && !inner && nr == stack->nr_kernel; i++)
		inner = strstr(stack->names[i], "schedule") ? NULL : stack->names[i];

	why_text__add(text, "%s%s%s", inner ?: "", outer ? " < " : "", outer ?: "");
	return outer ?: inner;
}

struct why_text why_stack__text(const struct why_stack *stack, const struct model *model,
				bool kernel, size_t width)
{
	struct why_text text = { };
	const char *last = NULL;

	if (kernel || stack->nr == stack->nr_kernel)
		last = add_kernel_frames(&text, stack, model);
	width += strlen(text.s) / 2;
	for (unsigned int i = stack->nr_kernel; i < stack->nr && strlen(text.s) < width; i++) {
		const char *name = stack->names[i];

		/* Where there is little room, it is for names. */
		if ((last && !strcmp(name, last)) || (!kernel && is_plumbing(stack, i)))
			continue;

		why_text__add(&text, "%s%.*s%s", last ? " < " : "", NAME_WIDTH, name,
			      strlen(name) > NAME_WIDTH ? "..." : "");
		last = name;
	}
	if (!last && stack->nr > stack->nr_kernel)
		why_text__add(&text, "%s", stack->names[stack->nr_kernel]);
	return text;
}
