/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf snapshot why, on models that are made from a few lines of text. Threads are letters, and "-"
 * is the idle task. Times are in milliseconds. The lines may come in any order of time.
 *
 *   MS switch CPU THREAD STATE NEXT [STACK]
 *   MS wake CPU THREAD WOKEN [STACK]
 *   MS ticks CPU THREAD UNTIL [STACK]
 *   MS fork CPU THREAD CHILD
 *   MS lost CPU -
 *   MS hit CPU THREAD TRACEPOINT [NUMBER...] [=TEXT]
 *   MS quota CPU THREAD SINCE THROTTLED_MS
 *   MS counted CPU - KIND SINCE COUNTED_MS
 *   MS socket CPU THREAD LOCAL_PORT PORT
 *
 * What an inspection finds:
 *
 *   MS is CPU THREAD [alone] [serves] [niced] [kernel] [helper] [/CGROUP]
 *   MS blocked CPU THREAD HOLDER KIND
 *   MS listens CPU THREAD PORT
 *   MS limit CPU THREAD KIND DEVICE
 *
 * And for short, of a thread that has a CPU to itself from the start:
 *
 *   MS wait THREAD STATE LENGTH WAKER STACK [/ WAKER'S STACK]
 *
 * In the other lines MS may have a fraction. In this one it may be "FIRSTxCOUNT+PERIOD". A wait
 * that would end after the model does is open.
 *
 * A stack is kernel functions, the innermost first, and then the program's with a "+" before each.
 * "@NUMBER" in it is the system call's argument, and "!hard" and "!soft" are a tracepoint's flags.
 */
#ifndef __PERF_SNAPSHOT_TEST_WHY_H
#define __PERF_SNAPSHOT_TEST_WHY_H

#include "snapshot-model.h"
#include "tests.h"

/* The verdict must be the same from the switches, from the filter's waits, and from both. */
#define ANY	0

/* Or from the last two. */
#define FILTER	4

struct test_why_case {
	const char *name;
	unsigned int sources;
	const char *steps;
	const char *verdict;	/* its first line, with "KIND/CAUSE" if the two differ */
};

/* What is asked of models that end at @end. Each may be 0. */
struct test_why_question {
	u32 tid;
	u64 from, to, end;
	u32 wanted;	/* the one thread that is not left out, as by --comm */
};

/* Returns TEST_OK or TEST_FAIL. */
int test_why__check(const struct test_why_case *cases, size_t nr,
		    struct test_why_question question);

/* Stacks that many cases have. */
#define BY_TIMER	" / hrtimer_wakeup hrtimer_interrupt\n"
#define BY_LOOPBACK	" / tcp_v4_rcv process_backlog handle_softirqs __local_bh_enable_ip\n"
#define BY_PACKET	" / tcp_v4_rcv net_rx_action handle_softirqs common_interrupt\n"

int test__snapshot_roots(struct test_suite *test, int subtest);
int test__snapshot_search(struct test_suite *test, int subtest);

#endif /* __PERF_SNAPSHOT_TEST_WHY_H */
