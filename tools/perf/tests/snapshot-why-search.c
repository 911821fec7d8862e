// SPDX-License-Identifier: GPL-2.0
/* What is a stall when nobody says where to look, and what is idle time. See snapshot-why.h. */
#include <linux/time64.h>

#include "snapshot-why.h"

#define NONE	"none: no thread was held up for 100ms or more; waiting for work is idle time"
#define MUTEX	"1\n"

/* For two seconds, "a" asks the server "b" every 50ms, and has its answer in 12. */
#define A_ASKS_B	"0 is 1 b alone serves\n"					\
			"1x40+50 wait b S 37 a inet_csk_accept" BY_LOOPBACK		\
			"38x40+50 wait a S 12 b sk_wait_data" BY_LOOPBACK		\
			"2001 wait b S 37 a inet_csk_accept" BY_LOOPBACK

#define A_ASKS_LOOP	"0 is 1 b alone serves\n"				\
			"1x41+50 wait b S 37 a ep_poll" BY_LOOPBACK		\
			"38x40+50 wait a S 12 b sk_wait_data" BY_LOOPBACK

/* And "a" has a loop of its own for that long. */
#define A_LOOPS		"1x40+50 wait a S 49 - do_nanosleep" BY_TIMER
#define A_GOES_ON	"2602 wait a S 999 - do_nanosleep\n"

static const struct test_why_case unasked[] = {
	{
		"a long sleep in a new place",
		FILTER,
		A_LOOPS "2001 wait a S 600 - do_nanosleep +retry" BY_TIMER A_GOES_ON,
		NONE,
	},
	{
		"a shell that waits for its child",
		FILTER,
		"0 is 1 b alone\n1x40+50 wait a S 12 b do_wait / do_exit\n"
		"2000 wait b S 599 - do_nanosleep" BY_TIMER
		"2000 wait a S 600 b do_wait / do_exit\n",
		NONE,
	},
	{
		"a pool that waits for work",
		FILTER,
		"1x40+50 wait a S 49 b @0x10 futex_wait +take / futex_wake\n"
		"2001 wait a S 600 b @0x10 futex_wait +take / futex_wake\n"
		"2001 wait b S 599 - do_nanosleep" BY_TIMER,
		NONE,
	},
	{
		"a mutex",
		FILTER,
		A_LOOPS
		"2001 wait a S 600 b @0x10 futex_wait +pthread_mutex_lock / futex_wake\n" A_GOES_ON
		"2000 wait b S 600 - do_nanosleep" BY_TIMER,
		"timer: b (2) slept for 599ms, and held up a (1)",
	},
	{
		"a mutex in a helper of ours that only the inspection has named",
		FILTER,
		"0 is 0 a alone helper\n" A_LOOPS
		"2001 wait a S 600 b @0x10 futex_wait +pthread_mutex_lock / futex_wake\n" A_GOES_ON
		"2000 wait b S 600 - do_nanosleep" BY_TIMER,
		NONE,
	},
	{
		"a mutex, in a crowd",
		TEST_WAITS | TEST_CROWD,
		A_LOOPS
		"2001 wait a S 600 b @0x10 futex_wait +pthread_mutex_lock / futex_wake\n" A_GOES_ON
		"2000 wait b S 600 - do_nanosleep" BY_TIMER,
		"timer: b (2) slept for 599ms, and held up a (1)",
	},
	{
		"a short wait for a mutex that comes to stand for many sleeps, in a crowd",
		TEST_WAITS | TEST_CROWD,
		"1x14+50 wait a S 49 - do_nanosleep" BY_TIMER
		"701 wait a S 9 b @0x10 futex_wait +pthread_mutex_lock / futex_wake\n"
		"711x12+50 wait a S 49 - do_nanosleep" BY_TIMER
		"1311 wait a S 9999 - do_nanosleep\n0 switch 1 - R b\n1 ticks 1 b 3000\n",
		NONE,
	},
	{
		"answers that are always slow, in a crowd",
		TEST_WAITS | TEST_CROWD,
		"0 is 1 b alone serves\n"
		"1x20+150 wait b S 9 a inet_csk_accept" BY_LOOPBACK
		"11x19+150 wait b S 138 - do_nanosleep" BY_TIMER
		"10x19+150 wait a S 140 b sk_wait_data" BY_LOOPBACK,
		NONE,
	},
	{
		"a pool that waits for work on a mutex",
		FILTER,
		"1 wait a S 9999 - @0x10 futex_wait +pthread_mutex_lock\n"
		"1 wait b S 9999 - inet_csk_accept\n3000 blocked 0 a b " MUTEX,
		NONE,
	},
	{
		"a condition that breaks a thread's rhythm",
		FILTER,
		A_LOOPS "2001 wait a S 600 b @0x10 futex_wait +row_lock / futex_wake\n" A_GOES_ON
			"0 switch 1 - R b\n2000 ticks 1 b 2610\n",
		"running: b (2) ran for 600ms, and held up a (1)",
	},
	{
		"a monitor that sleeps until its program has work again",
		FILTER,
		A_LOOPS "2001 wait a S 600 b @0x10 futex_wait +until_busy / futex_wake\n" A_GOES_ON
			"1x4+650 wait b S 649 - ep_poll" BY_PACKET,
		NONE,
	},
	{
		"a late answer",
		FILTER,
		A_ASKS_B "2038 wait a S 600 b sk_wait_data" BY_LOOPBACK
			 "2039 wait b S 598 - do_nanosleep" BY_TIMER
			 "2638 wait b S 999 - inet_csk_accept\n",
		"timer: b (2) slept for 598ms, and held up a (1)",
	},
	{
		"a client's one question, with time-outs until the answer",
		FILTER,
		"0 is 1 b alone serves\n1 wait b S 998 a inet_csk_accept" BY_LOOPBACK
		"1000 wait a S 200 - do_sys_poll" BY_TIMER
		"1200x2+500 wait a S 500 - do_sys_poll" BY_TIMER
		"2200 wait a S 300 b do_sys_poll" BY_LOOPBACK "2501 wait a S 999 - do_nanosleep\n"
		"1000 ticks 1 b 3000\n",
		"running: b (2) ran for 1.5s, and held up a (1)",
	},
	{
		"an answer that has not come",
		FILTER,
		A_ASKS_B "2038 wait a S 9999 - sk_wait_data\n2039 ticks 1 b 3000\n",
		"running (inferred): b (2) ran for 962ms, and held up a (1)",
	},
	{
		"an event loop that answers late, by a timer", FILTER,
		A_ASKS_LOOP "2038 wait a S 400 b sk_wait_data" BY_LOOPBACK
		"2039 wait b S 398 - ep_poll" BY_TIMER "2439 wait b S 999 - ep_poll\n"
		"2439 wait a S 999 - do_nanosleep\n",
		"timer: b (2) slept for 398ms, and held up a (1)",
	}, {
		"a long poll that times out, and is made again", FILTER,
		A_ASKS_LOOP "2038 wait a S 400 b sk_wait_data" BY_LOOPBACK
		"2039 wait b S 398 - ep_poll" BY_TIMER "2439 wait b S 1 a ep_poll" BY_LOOPBACK
		"2441 wait b S 999 - ep_poll\n2440 wait a S 999 - sk_wait_data\n",
		NONE,
	}, {
		"a daemon that has signalled a server, and is idle since", FILTER,
		"0 is 1 b alone serves\n1 wait b S 999 a do_select / kill\n1000 ticks 1 b 3000\n"
		"1000 wait a S 9999 - ep_poll\n0 is 0 a\n",
		NONE,
	}, {
		"a request that is late on its way", FILTER,
		A_ASKS_B "2038 wait a S 12 b sk_wait_data" BY_LOOPBACK
		"2051 wait b S 598 - inet_csk_accept" BY_PACKET "2649 socket 1 - 80 40000\n"
		"2051 wait a S 600 b sk_wait_data" BY_LOOPBACK "2651 socket 1 - 40000 80\n"
		"0 listens 1 b 80\n2653 wait b S 999 - inet_csk_accept\n",
		"network: b (2) waited for the network for 598ms, on its connection with 10.0.0.1:40000, and held up a (1)",
	}, {
		"a client that takes a break",
		FILTER,
		A_ASKS_B "2038 wait a S 12 b sk_wait_data" BY_LOOPBACK
			 "2051 wait b S 601 a inet_csk_accept" BY_LOOPBACK
			 "2051 wait a S 600 - do_nanosleep" BY_TIMER
			 "2653 wait b S 999 - inet_csk_accept\n",
		NONE,
	},
	{
		"a subscriber whose publisher takes a break",
		FILTER,
		"0 is 1 b alone serves\n0 is 2 c alone\n1x40+50 wait c S 48 - do_nanosleep" BY_TIMER
		"1x40+50 wait b S 49 c ep_poll" BY_LOOPBACK
		"2x40+50 wait a S 49 b sk_wait_data" BY_LOOPBACK
		"2001 wait c S 598 - do_nanosleep" BY_TIMER
		"2001 wait b S 599 c ep_poll" BY_LOOPBACK
		"2002 wait a S 599 b sk_wait_data" BY_LOOPBACK "2602 wait b S 999 - ep_poll\n",
		NONE,
	},
	{
		"a long request from afar",
		FILTER,
		"0 is 0 a serves\n1x40+50 wait a S 49 - ep_poll" BY_PACKET "2000 ticks 0 a 2600\n"
		"2600 wait a S 999 - ep_poll\n",
		"running: a (1) ran for 600ms",
	},
	{
		"a long run that nobody has asked for",
		FILTER,
		A_LOOPS "2000 ticks 0 a 2600\n" A_GOES_ON,
		NONE,
	},
	{
		"a hog",
		FILTER,
		A_LOOPS "0 is 0 b alone\n2001 switch 0 a R b\n2001 ticks 0 b 2301\n"
			"2301 switch 0 b S a\n",
		"preempted: a (1) waited for a CPU for 300ms while b (2) had it",
	},
	{
		"a chore that shares its CPU", FILTER,
		A_LOOPS "0 is 0 b alone\n2001 switch 0 a R b\n2001 ticks 0 b 2061\n"
		"2061 switch 0 b R a\n2061 ticks 0 a 2161\n2161 switch 0 a R b\n"
		"2161 ticks 0 b 2221\n2221 switch 0 b S a\n2222 wait a S 999 - do_nanosleep\n",
		NONE,
	}, {
		"a hog beside a job of low priority",
		FILTER,
		A_LOOPS "0 is 0 a niced\n0 is 0 b alone\n2001 switch 0 a R b\n2001 ticks 0 b 2901\n"
			"2901 switch 0 b S a\n",
		NONE,
	},
	{
		"a hog beside a job that only computes",
		FILTER,
		"0 switch 0 - R a\n0 is 0 b alone\n2001 switch 0 a R b\n2001 ticks 0 b 2301\n"
		"2301 switch 0 b S a\n",
		NONE,
	},
	{
		"one short wait for a disk",
		FILTER,
		A_LOOPS "2001 wait a D 40 - io_schedule / bio_endio\n" A_GOES_ON,
		NONE,
	},
	{
		"the same, and then a long wait that is idle",
		FILTER,
		A_LOOPS
		"2001 wait a D 40 - io_schedule / bio_endio\n"
		"2042 wait a S 600 b @0x10 futex_wait +until_busy / futex_wake\n"
		"2643 wait a S 999 - do_nanosleep\n1x4+660 wait b S 659 - ep_poll" BY_PACKET,
		NONE,
	},
	{
		"a stopped reader, whose writer tells more",
		FILTER,
		"0 is 1 b alone\n100 wait b T 700 - get_signal\n"
		"200 wait a S 601 b pipe_write / pipe_read\n",
		"stopped: b (2) was stopped for 600ms, and held up a (1)",
	},
	{
		"many of those",
		FILTER,
		"1x30+90 wait a S 49 - do_nanosleep" BY_TIMER
		"50x30+90 wait a D 40 - io_schedule / bio_endio\n",
		"disk: a (1) waited for a disk for 40ms",
	},
	{
		"a shorter stall of more threads",
		FILTER,
		"100 wait a T 700 - get_signal\n0 switch 1 - R b\n2000 ticks 1 b 2600\n"
		"2000 wait c S 600 b @0x10 futex_wait +pthread_mutex_lock / futex_wake\n"
		"2001 wait d S 599 b @0x20 futex_wait +pthread_mutex_lock / futex_wake\n",
		"running: b (2) ran for 600ms, and held up c (3)",
	},
};

static const struct test_why_case of_one_thread[] = {
	{
		"a long sleep in a new place", ANY,
		A_LOOPS "2001 wait a S 600 - do_nanosleep +retry" BY_TIMER A_GOES_ON,
		"timer: a (1) slept for 600ms",
	}, {
		"one that is far longer than all else that is seen", ANY,
		"1x20+12 wait a S 11 - do_nanosleep" BY_TIMER
		"241 wait a S 2700 - do_nanosleep +retry" BY_TIMER
		"2942 wait a S 99 - do_nanosleep\n",
		"timer: a (1) slept for 2.7s",
	}, {
		"a long sleep where the thread always sleeps", ANY,
		A_LOOPS "2001 wait a S 600 - do_nanosleep" BY_TIMER A_GOES_ON,
		"none: no thread was held up for 20ms or more; waiting for work is idle time",
	},
};

/* Only "b" is asked about. */
static const struct test_why_case of_one_program[] = {
	{
		"a server whose stall shows only in its client", FILTER,
		"0 is 1 b alone serves\n1 wait b S 998 a inet_csk_accept / kill\n"
		"1000 wait a S 1500 b sk_wait_data" BY_LOOPBACK "1000 ticks 1 b 3000\n",
		"running: b (2) ran for 1.5s, and held up a (1)",
	}, {
		"a program whose child is held up", FILTER,
		"0 is 1 b alone\n0 switch 1 - R b\n10 fork 1 b c\n10 is 2 c alone\n"
		"20 wait b S 9999 - do_wait\n100 wait c T 700 - get_signal\n",
		"stopped: c (3) was stopped for 700ms",
	}, {
		"a program that is only in another's way", FILTER,
		A_LOOPS "0 is 0 b alone\n2001 switch 0 a R b\n2001 ticks 0 b 2301\n"
		"2301 switch 0 b S a\n",
		NONE,
	}, {
		"a server beside another's stall", FILTER,
		"0 is 1 b alone serves\n1 wait b S 9999 - ep_poll\n100 wait a T 700 - get_signal\n",
		NONE,
	},
};

int test__snapshot_search(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct test_why_question question = { .end = 3ULL * NSEC_PER_SEC };
	int result = test_why__check(unasked, ARRAY_SIZE(unasked), question);

	question.wanted = 2;
	result = test_why__check(of_one_program, ARRAY_SIZE(of_one_program), question) ?: result;
	question.wanted = 0;
	question.tid = 1;
	return test_why__check(of_one_thread, ARRAY_SIZE(of_one_thread), question) ?: result;
}
