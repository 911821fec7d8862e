// SPDX-License-Identifier: GPL-2.0
/*
 * perf snapshot why, on models that are made from a few lines of text. A line is
 *
 *   MS switch CPU THREAD STATE NEXT [STACK]
 *   MS wake CPU THREAD WOKEN [STACK]
 *   MS ticks CPU THREAD UNTIL [STACK]
 *   MS fork CPU THREAD CHILD
 *   MS hit CPU THREAD TRACEPOINT NUMBER NUMBER
 *   MS quota CPU THREAD SINCE THROTTLED_MS
 *
 * Threads are letters, and "-" is the idle task. A stack is kernel functions, the innermost first.
 * "@NUMBER" in it is the system call's argument, and "!hard" and "!soft" are a tracepoint's flags.
 */
#include <stdlib.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "snapshot/why/why.h"
#include "snapshot-model.h"
#include "tests.h"

/* The question is always why thread "a" was held up in this time. */
#define FROM	(100 * NSEC_PER_MSEC)
#define TO	(500 * NSEC_PER_MSEC)

/* The verdict must be the same from the switches, from the filter's waits, and from both. */
#define ANY	0

static const struct {
	const char *name;
	unsigned int sources;
	const char *steps, *verdict;
} cases[] = {
	{
		"own work", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 ticks 0 a 500\n",
		"running: a (1) ran for 400ms",
	},
	{
		"page faults on the CPU", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 ticks 0 a 200\n"
		"200 ticks 0 a 500 handle_mm_fault\n",
		"fault: a (1) took page faults or reclaimed memory for 300ms",
	},
	{
		"a sleep", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S - do_nanosleep\n"
		"500 wake 0 - a hrtimer_wakeup hrtimer_interrupt\n"
		"500 switch 0 - R a\n",
		"timer: a (1) slept for 400ms",
	},
	{
		"an interrupt that comes upon a bystander", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S - ep_poll\n"
		"500 wake 1 b a hrtimer_wakeup hrtimer_interrupt tcp_v4_rcv\n"
		"500 switch 0 - R a\n",
		"timer: a (1) slept for 400ms",
	},
	{
		"a waker that computes", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S - pipe_read\n"
		"100 ticks 1 b 500\n"
		"500 wake 1 b a pipe_write\n"
		"500 switch 0 - R a\n",
		"running: b (2) ran for 400ms, and held up a (1)",
	},
	{
		"a packet from this machine", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S - ep_poll\n"
		"500 wake 1 b a tcp_v4_rcv handle_softirqs __local_bh_enable_ip\n"
		"500 switch 0 - R a\n",
		"network: a (1) waited for the network for 400ms, until b (2) sent",
	},
	{
		"a packet from afar", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S - ep_poll\n"
		"500 wake 1 b a tcp_v4_rcv handle_softirqs common_interrupt\n"
		"500 switch 0 - R a\n",
		"network: a (1) waited for the network for 400ms",
	},
	{
		"a disk", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"99 hit 0 a block:block_bio_queue 0x800010 0\n"
		"100 switch 0 a D - io_schedule\n"
		"500 wake 1 - a bio_endio\n"
		"500 switch 0 - R a\n",
		"disk: a (1) waited for device 8:16 for 400ms",
	},
	{
		"a fault that waits for a disk", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a D - io_schedule handle_mm_fault\n"
		"500 hit 1 - block:block_rq_complete 0x800000 0\n"
		"500 wake 1 - a bio_endio handle_softirqs\n"
		"500 switch 0 - R a\n",
		"fault: a (1) took page faults or reclaimed memory from device 8:0 for 400ms",
	},
	{
		"a fault that waits for a lock", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a D - rwsem_down_read_slowpath handle_mm_fault\n"
		"100 ticks 1 b 500\n"
		"500 wake 1 b a up_write\n"
		"500 switch 0 - R a\n",
		"running: b (2) ran for 400ms, and held up a (1)",
	},
	{
		"a signal", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"99 hit 1 b signal:signal_generate 1 19\n"
		"100 switch 0 a T - get_signal\n"
		"500 wake 1 b a kill\n"
		"500 switch 0 - R a\n",
		"stopped: a (1) was stopped for 400ms by b (2)",
	},
	{
		"a signal that stops nobody", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"99 hit 1 b signal:signal_generate 1 18\n"
		"100 switch 0 a T - get_signal\n"
		"500 wake 1 b a kill\n"
		"500 switch 0 - R a\n",
		"stopped: a (1) was stopped for 400ms",
	},
	{
		"a freezer's waking", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S - pipe_read\n"
		"500 wake 1 b a cgroup_freeze_task\n"
		"500 switch 0 - R a\n",
		"unknown: a (1) waited for 400ms; the file does not say what woke the thread",
	},
	{
		"a neighbour", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a R c\n"
		"100 ticks 0 c 500\n"
		"500 switch 0 c S a\n",
		"preempted: a (1) waited for a CPU for 400ms while c (3) had it",
	},
	{
		"a quota", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a R -\n"
		"500 switch 0 - R a\n"
		"500 quota 0 a 50 400\n",
		"throttled: a (1) was held back by the CPU quota of /limited for 400ms",
	},
	{
		"a quota that explains a tenth", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a R c\n"
		"100 ticks 0 c 500\n"
		"500 switch 0 c S a\n"
		"500 quota 0 a 50 40\n",
		"preempted: a (1) waited for a CPU for 360ms while c (3) had it",
	},
	{
		"an idle CPU and no quota", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a R -\n"
		"500 switch 0 - R a\n",
		"unknown: a (1) was not seen for 400ms; nothing ran on the thread's CPU: a hypervisor had it, or interrupts were off",
	},
	{
		"a CPU that takes no ticks", TEST_WAITS,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n",
		"unknown: a (1) was not seen for 400ms; nothing ran on the thread's CPU: a hypervisor had it, or interrupts were off",
	},
	{
		"a child that was yet to start", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S - pipe_read\n"
		"100 ticks 1 b 400\n"
		"400 fork 1 b c\n"
		"400 switch 1 b S c do_wait\n"
		"400 ticks 1 c 500\n"
		"500 wake 1 c a pipe_write\n"
		"500 switch 0 - R a\n",
		"running: b (2) ran for 300ms, and held up a (1)",
	},
	{
		"a queue for a futex", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"1 switch 2 - R c\n"
		"50 switch 2 c S - @0x10 futex_wait\n"
		"90 switch 1 b S - do_nanosleep\n"
		"100 switch 0 a S - @0x10 futex_wait\n"
		"490 wake 1 - b hrtimer_wakeup hrtimer_interrupt\n"
		"490 switch 1 - R b\n"
		"491 wake 1 b c futex_wake\n"
		"491 switch 2 - R c\n"
		"500 wake 2 c a futex_wake\n"
		"500 switch 0 - R a\n",
		"timer: b (2) slept for 390ms, and held up a (1)",
	},
	{
		"a futex that is taken last by a thread that never queued", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"1 switch 2 - R c\n"
		"1 switch 3 - R d\n"
		"1 ticks 3 d 500\n"
		"50 switch 2 c S - @0x10 futex_wait\n"
		"90 switch 1 b S - do_nanosleep\n"
		"100 switch 0 a S - @0x10 futex_wait\n"
		"490 wake 1 - b hrtimer_wakeup hrtimer_interrupt\n"
		"490 switch 1 - R b\n"
		"491 wake 1 b c futex_wake\n"
		"491 switch 2 - R c\n"
		"500 wake 3 d a futex_wake\n"
		"500 switch 0 - R a\n",
		"timer: b (2) slept for 390ms, and held up a (1)",
	},
	{
		"time-outs that a thread ends", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S - @0x10 futex_wait\n"
		"100 ticks 1 b 200\n"
		"200 wake 0 - a hrtimer_wakeup hrtimer_interrupt\n"
		"200 switch 0 - R a\n"
		"200 switch 0 a S - @0x10 futex_wait\n"
		"200 ticks 1 b 300\n"
		"300 wake 0 - a hrtimer_wakeup hrtimer_interrupt\n"
		"300 switch 0 - R a\n"
		"300 switch 0 a S - @0x10 futex_wait\n"
		"300 ticks 1 b 400\n"
		"400 wake 0 - a hrtimer_wakeup hrtimer_interrupt\n"
		"400 switch 0 - R a\n"
		"400 switch 0 a S - @0x10 futex_wait\n"
		"400 ticks 1 b 500\n"
		"500 wake 1 b a futex_wake\n"
		"500 switch 0 - R a\n",
		"running: b (2) ran for 400ms, and held up a (1)",
	},
	{
		"time-outs that nobody ends", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S - @0x10 futex_wait\n"
		"200 wake 0 - a hrtimer_wakeup hrtimer_interrupt\n"
		"200 switch 0 - R a\n"
		"200 switch 0 a S - @0x10 futex_wait\n"
		"300 wake 0 - a hrtimer_wakeup hrtimer_interrupt\n"
		"300 switch 0 - R a\n"
		"300 switch 0 a S - @0x10 futex_wait\n"
		"500 wake 0 - a hrtimer_wakeup hrtimer_interrupt\n"
		"500 switch 0 - R a\n",
		"unknown: a (1) waited on futex 0x10 for 400ms; the thread timed out on a lock again and again, and nothing woke it",
	},
	{
		"a wait that has not ended", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S - pipe_read\n",
		"unknown: a (1) was still waiting for 400ms; the thread was still waiting, so nothing had woken it yet",
	},
	{
		"an interrupt of no known kind", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S - tty_read\n"
		"500 wake 0 - a serial_irq common_interrupt\n"
		"500 switch 0 - R a\n",
		"unknown: a (1) waited for 400ms; an interrupt of no known kind woke the thread",
	},
	{
		"a hard interrupt with no stack", TEST_SWITCHES,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S -\n"
		"500 wake 1 b a !hard\n"
		"500 switch 0 - R a\n",
		"timer (inferred): a (1) slept for 400ms",
	},
	{
		"a soft one", TEST_SWITCHES,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S -\n"
		"500 wake 1 b a !soft\n"
		"500 switch 0 - R a\n",
		"network (inferred): a (1) waited for the network for 400ms",
	},
	{
		"a soft one after a completion", TEST_SWITCHES,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S -\n"
		"500 hit 1 - block:block_rq_complete 0x800000 0\n"
		"500 wake 1 b a !soft\n"
		"500 switch 0 - R a\n",
		"disk (inferred): a (1) waited for device 8:0 for 400ms",
	},
	{
		"wake-ups in a circle", ANY,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n"
		"100 switch 0 a S - pipe_read\n"
		"100 switch 1 b S - pipe_read\n"
		"490 wake 0 a b pipe_write\n"
		"490 switch 1 - R b\n"
		"500 wake 1 b a pipe_write\n"
		"500 switch 0 - R a\n",
		"unknown: b (2) waited for 390ms, and held up a (1); the wake-ups lead in a circle, so the file does not say who waited for whom",
	},
};

static u64 next_number(char **line)
{
	return strtoull(strsep(line, " "), NULL, 0);
}

static u32 next_thread(struct test_model *test, char **line)
{
	const char letter = *strsep(line, " ");
	const u32 tid = letter == '-' ? 0 : letter - 'a' + 1;

	if (tid)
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
		else if (*word != '!')
			step->functions[step->nr++] = word;
		step->in_hardirq |= !strcmp(word, "!hard");
		step->in_softirq |= !strcmp(word, "!soft");
	}
	return step;
}

static void take_line(struct test_model *test, char *line)
{
	struct test_step step = { .time = next_number(&line) * NSEC_PER_MSEC };
	const char *kind = strsep(&line, " "), *name;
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
		name = strsep(&line, " ");
		number = next_number(&line);
		test_model__hit(test, &step, name, number, next_number(&line));
	} else {
		number = next_number(&line) * NSEC_PER_MSEC;
		test_model__throttle(test, &step, number, next_number(&line) * NSEC_PER_MSEC);
	}
}

/* Without @to, the stall is searched for. */
static struct why_report *explain(const char *steps, unsigned int sources, u64 end, u64 to)
{
	struct why_report *report = zalloc(sizeof(*report));
	char *text = strdup(steps), *rest = text, *line;
	struct test_model test;

	if (!report || !text)
		abort();

	test_model__init(&test, sources);
	while ((line = strsep(&rest, "\n")) && *line)
		take_line(&test, line);
	test_model__finish(&test, end);
	why__explain(report, &test.model, NULL, to ? test.threads[1] : NULL, to ? FROM : 0, to);
	test_model__exit(&test);
	free(text);
	return report;
}

static bool gives(struct why_report *report, const char *name, const char *verdict)
{
	struct why_text text = { };

	why_text__add(&text, "%s%s: %s", report->kind, report->inferred ? " (inferred)" : "",
		      report->text.s);
	why_report__delete(report);
	if (!strcmp(text.s, verdict))
		return true;

	pr_debug("%s:\n  expected %s\n  but got  %s\n", name, verdict, text.s);
	return false;
}

static int test__verdicts(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int result = TEST_OK;

	for (unsigned int i = 0; i < ARRAY_SIZE(cases); i++) {
		for (unsigned int sources = 1; sources <= (TEST_SWITCHES | TEST_WAITS); sources++) {
			if (cases[i].sources != ANY && cases[i].sources != sources)
				continue;
			if (gives(explain(cases[i].steps, sources, TO, TO), cases[i].name,
				  cases[i].verdict))
				continue;

			pr_debug("  from sources %u\n", sources);
			result = TEST_FAIL;
		}
	}
	return result;
}

/* Each thread waits for the next, and the last for a timer. */
static struct why_report *explain_chain(int length)
{
	struct why_report *report;
	struct strbuf steps = { };

	for (int i = 0; i < length; i++)
		strbuf_addf(&steps, "1 switch %d - R %c\n1 switch %d %c S - pipe_read\n", i,
			    'a' + i, i, 'a' + i);
	strbuf_addf(&steps, "500 wake 0 - %c hrtimer_wakeup\n", 'a' + length - 1);
	for (int i = length - 1; i; i--)
		strbuf_addf(&steps, "500 switch %d - R %c\n500 wake %d %c %c pipe_write\n", i,
			    'a' + i, i, 'a' + i, 'a' + i - 1);
	report = explain(steps.buf, TEST_SWITCHES, TO, TO);
	strbuf_release(&steps);
	return report;
}

static int test__depth(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct why_text too_long = { "unknown: q (17) waited for 400ms, and held up a (1); " };

	why_text__add(&too_long, "%s", why_missing_depth.what);
	TEST_ASSERT_VAL("the longest chain",
			gives(explain_chain(WHY_DEPTH_MAX + 1), "17 threads",
			      "timer: q (17) slept for 400ms, and held up a (1)"));
	TEST_ASSERT_VAL("one that is too long",
			gives(explain_chain(WHY_DEPTH_MAX + 2), "18 threads", too_long.s));
	return TEST_OK;
}

/* Thread "a" has forty short sleeps, and then one of 400ms in @function. */
static struct why_report *search_after_habit(const char *function)
{
	struct why_report *report;
	struct strbuf steps = { };

	strbuf_addstr(&steps, "1 switch 0 - R a\n");
	for (int ms = 2; ms <= 82; ms += 2) {
		const int woken = ms < 82 ? ms + 1 : ms + 400;

		strbuf_addf(&steps, "%d switch 0 a S - %s\n", ms, ms < 82 ? "ep_poll" : function);
		strbuf_addf(&steps, "%d wake 0 - a hrtimer_wakeup\n%d switch 0 - R a\n", woken,
			    woken);
	}
	report = explain(steps.buf, TEST_SWITCHES, 483 * NSEC_PER_MSEC, 0);
	strbuf_release(&steps);
	return report;
}

static int test__search(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	TEST_ASSERT_VAL("a long sleep in a new place",
			gives(search_after_habit("do_nanosleep"), "new place",
			      "timer: a (1) slept for 400ms"));
	TEST_ASSERT_VAL("a long sleep where the thread always sleeps",
			gives(search_after_habit("ep_poll"), "usual place",
			      "unknown: no thread was held up for 20ms or more"));
	return TEST_OK;
}

static struct test_case tests__snapshot_why[] = {
	TEST_CASE("Each cause, and what can be missing", verdicts),
	TEST_CASE("Long chains", depth),
	TEST_CASE("Stalls and idle time", search),
	{ }
};

struct test_suite suite__snapshot_why = {
	.desc = "Snapshot verdicts",
	.test_cases = tests__snapshot_why,
};
