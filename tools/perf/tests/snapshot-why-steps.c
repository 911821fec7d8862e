// SPDX-License-Identifier: GPL-2.0
/* From the lines of snapshot-why.h to a model, and on to its verdict. */
#include <stdio.h>
#include <stdlib.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "snapshot/why/why.h"
#include "snapshot-why.h"

struct line {
	u64 order;	/* its time, and then its place in the text */
	char text[256];
};

static u64 next_number(char **line)
{
	return strtoull(strsep(line, " "), NULL, 0);
}

static u32 next_thread(struct test_model *test, char **line)
{
	const char letter = *strsep(line, " ");
	const u32 tid = letter == '-' ? 0 : letter - 'a' + 1;

	if (tid && !model_is_perf(test_model__thread(test, tid)->comm))
		*test_model__thread(test, tid)->comm = letter;
	return tid;
}

static enum snapshot_task_state next_state(char **line)
{
	switch (*strsep(line, " ")) {
	case 'R':
		return SNAPSHOT_STATE_RUNNABLE;
	case 'D':
		return SNAPSHOT_STATE_BLOCKED;
	case 'T':
		return SNAPSHOT_STATE_STOPPED;
	default:
		return SNAPSHOT_STATE_SLEEPING;
	}
}

static const struct test_step *with_stack(struct test_step *step, char *line)
{
	for (const char *word; (word = strsep(&line, " "));) {
		if (*word == '@')
			step->argument = strtoull(word + 1, NULL, 0);
		else if (*word == '+')
			step->user[step->nr_user++] = word + 1;
		else if (*word && *word != '!')
			step->functions[step->nr++] = word;
		step->in_hardirq |= !strcmp(word, "!hard");
		step->in_softirq |= !strcmp(word, "!soft");
	}
	return step;
}

static void take_hit(struct test_model *test, const struct test_step *step, char *line)
{
	const char *name = strsep(&line, " ");
	u64 values[MODEL_HIT_VALUES] = { };

	for (int i = 0; line && *line != '='; i++)
		values[i] = next_number(&line);
	test_model__hit(test, step, name, values, line ? line + 1 : "", line ? strlen(line) : 0);
}

static void take_socket(struct test_model *test, const struct test_step *step, char *line)
{
	struct snapshot_socket socket = { .address = { [10] = 0xff, 0xff, 10, 0, 0, 1 } };
	const u64 values[MODEL_HIT_VALUES] = { };

	socket.local_port = next_number(&line);
	socket.port = next_number(&line);
	test_model__hit(test, step, SNAPSHOT_SOCKET_EVENT, values, &socket, sizeof(socket));
}

static void take_traits(struct test_model *test, struct model_thread *thread, char *line)
{
	for (const char *word; (word = strsep(&line, " "));) {
		if (!strcmp(word, "alone"))
			thread->pid = thread->tid;
		if (!strcmp(word, "helper"))
			strcpy(thread->comm, "perf-stack");
		if (*word == '/')
			scnprintf(test->cgroups[thread->tid], sizeof(*test->cgroups), "0::%s\n",
				  word);
		thread->serves |= !strcmp(word, "serves");
		thread->low_priority |= !strcmp(word, "niced");
		thread->user &= !!strcmp(word, "kernel");
	}
}

static void take_row(struct test_model *test, const char *kind, const struct test_step *step,
		     char *line)
{
	struct snapshot_counted counted = { step->time, .id = step->cpu };
	struct snapshot_listener listener = { step->thread, .listens = 1, .overflowed = 1 };
	struct snapshot_blocker blocker = { step->time, .tid = step->thread };
	struct snapshot_limit limit = { .bytes = 1 << 20 };
	struct strbuf *tables = test->info.tables;

	if (!strcmp(kind, "counted")) {
		counted.kind = next_number(&line);
		counted.from = next_number(&line) * NSEC_PER_MSEC;
		counted.ns = next_number(&line) * NSEC_PER_MSEC;
		strbuf_add(&tables[SNAPSHOT_TABLE_COUNTED], &counted, sizeof(counted));
	} else if (!strcmp(kind, "listens")) {
		listener.port = next_number(&line);
		strbuf_add(&tables[SNAPSHOT_TABLE_LISTENERS], &listener, sizeof(listener));
	} else if (!strcmp(kind, "blocked")) {
		blocker.holder = next_thread(test, &line);
		blocker.kind = next_number(&line);
		strbuf_add(&tables[SNAPSHOT_TABLE_BLOCKERS], &blocker, sizeof(blocker));
	} else {
		limit.kind = next_number(&line);
		limit.dev = next_number(&line);
		limit.path = test_model__text(test, "/limited");
		limit.setting = test_model__text(test, "max");
		strbuf_add(&tables[SNAPSHOT_TABLE_LIMITS], &limit, sizeof(limit));
	}
}

static void take_line(struct test_model *test, char *line)
{
	struct test_step step = { .time = strtod(strsep(&line, " "), NULL) * NSEC_PER_MSEC };
	const char *kind = strsep(&line, " ");
	u64 number;

	step.cpu = next_number(&line);
	step.thread = next_thread(test, &line);
	if (!strcmp(kind, "switch")) {
		step.state = next_state(&line);
		step.other = next_thread(test, &line);
		test_model__switch(test, with_stack(&step, line));
	} else if (!strcmp(kind, "wake")) {
		step.other = next_thread(test, &line);
		test_model__wake(test, with_stack(&step, line));
	} else if (!strcmp(kind, "ticks")) {
		number = next_number(&line) * NSEC_PER_MSEC;
		with_stack(&step, line);
		while ((step.time += test->model.tick_ns) <= number)
			test_model__tick(test, &step);
	} else if (!strcmp(kind, "fork")) {
		step.other = *line - 'a' + 1;
		test_model__fork(test, &step);
	} else if (!strcmp(kind, "hit")) {
		take_hit(test, &step, line);
	} else if (!strcmp(kind, "socket")) {
		take_socket(test, &step, line);
	} else if (!strcmp(kind, "lost")) {
		model_switches__lost(&test->switches, step.time, step.cpu);
	} else if (!strcmp(kind, "is")) {
		take_traits(test, test->threads[step.thread], line);
	} else if (!strcmp(kind, "quota")) {
		number = next_number(&line) * NSEC_PER_MSEC;
		test_model__throttle(test, &step, number, next_number(&line) * NSEC_PER_MSEC);
	} else {
		take_row(test, kind, &step, line);
	}
}

static void __printf(2, 3) add_line(struct strbuf *lines, const char *format, ...)
{
	struct line line;
	va_list args;

	va_start(args, format);
	vsnprintf(line.text, sizeof(line.text), format, args);
	va_end(args);
	line.order = strtoull(line.text, NULL, 10) << 32 | snapshot_array__nr(lines, line);
	strbuf_add(lines, &line, sizeof(line));
}

/*
 * @started has a bit for each thread that has been given its CPU. Returns false for another line.
 */
static bool add_waits(struct strbuf *lines, char *text, int end, u32 *started)
{
	int from, count, period = 0, length, at = 0;
	char thread, state, waker, *stack, *wakers;

	if (sscanf(text, "%*dx%d+%d", &count, &period) != 2)
		count = 1;
	if (sscanf(text, "%*s wait %c %c %d %c %n", &thread, &state, &length, &waker, &at) != 4 ||
	    sscanf(text, "%d", &from) != 1)
		return false;

	wakers = text + at;
	stack = strsep(&wakers, "/");
	if (!(*started & BIT(thread - 'a')))
		add_line(lines, "0 switch %d - R %c", thread - 'a', thread);
	*started |= BIT(thread - 'a');

	for (; count--; from += period) {
		add_line(lines, "%d switch %d %c %c - %s", from, thread - 'a', thread, state,
			 stack);
		if (from + length > end)
			break;

		add_line(lines, "%d wake %d %c %c %s", from + length,
			 (waker == '-' ? thread : waker) - 'a', waker, thread, wakers ?: "");
		add_line(lines, "%d switch %d - R %c", from + length, thread - 'a', thread);
	}
	return true;
}

static struct why_text explain(const char *steps, unsigned int sources,
			       struct test_why_question question)
{
	struct why_report *report = zalloc(sizeof(*report));
	char *copy = strdup(steps), *rest = copy, *text;
	struct why_text verdict = { };
	struct strbuf lines = { };
	struct test_model test;
	struct line *line;
	u32 started = 0;

	if (!report || !copy)
		abort();

	while ((text = strsep(&rest, "\n")) && *text) {
		if (!add_waits(&lines, text, question.end / NSEC_PER_MSEC, &started))
			add_line(&lines, "%s", text);
	}
	snapshot_array__sort(&lines, sizeof(*line));

	test_model__init(&test, sources);
	snapshot_array__for_each(&lines, line)
		take_line(&test, line->text);
	test_model__finish(&test, question.end);
	for (u32 tid = 1; question.wanted && tid < TEST_THREADS_MAX; tid++) {
		if (test.threads[tid])
			test.threads[tid]->left_out = tid != question.wanted;
	}
	why__explain(report, &test.model, NULL, (struct why_question){
		.victim = test.threads[question.tid],
		.from = question.from,
		.to = question.to,
	});
	why_text__add(&verdict, "%s", report->kind);
	if (strcmp(report->kind, report->cause))
		why_text__add(&verdict, "/%s", report->cause);
	why_text__add(&verdict, "%s: %s", report->inferred ? " (inferred)" : "", report->text.s);

	why_report__delete(report);
	test_model__exit(&test);
	strbuf_release(&lines);
	free(copy);
	return verdict;
}

int test_why__check(const struct test_why_case *cases, size_t nr, struct test_why_question question)
{
	int result = TEST_OK;

	for (const struct test_why_case *each = cases; each < cases + nr; each++) {
		const unsigned int crowd = each->sources & TEST_CROWD;
		const unsigned int wanted = each->sources & ~crowd;

		for (unsigned int sources = 1; sources <= (TEST_SWITCHES | TEST_WAITS); sources++) {
			struct why_text verdict;

			if (each->sources == FILTER ?
				    !(sources & TEST_WAITS) :
				    each->sources != ANY && wanted != sources)
				continue;

			verdict = explain(each->steps, sources | crowd, question);
			if (!strcmp(verdict.s, each->verdict))
				continue;

			pr_debug("%s, from sources %u:\n  expected %s\n  but got  %s\n", each->name,
				 sources, each->verdict, verdict.s);
			result = TEST_FAIL;
		}
	}
	return result;
}
