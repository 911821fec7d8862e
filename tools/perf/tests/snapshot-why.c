// SPDX-License-Identifier: GPL-2.0
/* The causes that any recording can show, and what can be missing. See snapshot-why.h. */
#include <linux/time64.h>

#include "snapshot/why/why.h"
#include "snapshot-why.h"

/* The question is always why thread "a" was held up in this time. */
static const struct test_why_question question = {
	1, 100 * NSEC_PER_MSEC, 500 * NSEC_PER_MSEC, .end = 500 * NSEC_PER_MSEC,
};

static const struct test_why_case cases[] = {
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
		"a packet from a thread of which nothing else is known", ANY,
		"1 switch 0 - R a\n"
		"100 switch 0 a S - ep_poll\n"
		"500 wake 1 b a tcp_v4_rcv process_backlog handle_softirqs __local_bh_enable_ip\n"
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
		"100 switch 0 a D - rwsem_down_read_slowpath do_user_addr_fault\n"
		"100 ticks 1 b 500\n"
		"500 wake 1 b a up_write\n"
		"500 switch 0 - R a\n",
		"kernel/kernel-lock: b (2) ran for 400ms, and held up a (1) through mmap_lock, which b (2) held",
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
		"unknown: a (1) was not seen for 400ms; the clock took no samples on the thread's CPU, and the kernel counted no stolen time",
	},
	{
		"a CPU that takes no ticks", TEST_WAITS,
		"1 switch 0 - R a\n"
		"1 switch 1 - R b\n",
		"unknown: a (1) was not seen for 400ms; the clock took no samples on the thread's CPU, and the kernel counted no stolen time",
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

static int test__verdicts(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return test_why__check(cases, ARRAY_SIZE(cases), question);
}

/* Each thread waits for the next, and the last for a timer. */
static int check_chain(int length, const char *verdict)
{
	struct test_why_case chain = { "a long chain", TEST_SWITCHES, .verdict = verdict };
	struct strbuf steps = { };
	int result;

	strbuf_addf(&steps, "1 wait %c S 499 - pipe_read" BY_TIMER, 'a' + length - 1);
	for (int i = length - 1; i; i--)
		strbuf_addf(&steps, "1 wait %c S 499 %c pipe_read / pipe_write\n", 'a' + i - 1,
			    'a' + i);
	chain.steps = steps.buf;
	result = test_why__check(&chain, 1, question);
	strbuf_release(&steps);
	return result;
}

static int test__depth(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct why_text too_long = { "unknown: q (17) waited for 400ms, and held up a (1); " };

	why_text__add(&too_long, "%s", why_missing_depth.what);
	return check_chain(WHY_DEPTH_MAX + 1, "timer: q (17) slept for 400ms, and held up a (1)") ?:
	       check_chain(WHY_DEPTH_MAX + 2, too_long.s);
}

static struct test_case tests__snapshot_why[] = {
	TEST_CASE("Each cause, and what can be missing", verdicts),
	TEST_CASE("Long chains", depth),
	TEST_CASE("Sockets, holders and the kernel's mechanisms", snapshot_roots),
	TEST_CASE("Stalls and idle time", snapshot_search),
	{ }
};

struct test_suite suite__snapshot_why = {
	.desc = "Snapshot verdicts",
	.test_cases = tests__snapshot_why,
};
