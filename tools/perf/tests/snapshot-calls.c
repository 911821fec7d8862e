// SPDX-License-Identifier: GPL-2.0
/* The pairing of a function's exits with its entries, against stacks that are played out. */
#include <string.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "snapshot/trigger/calls.h"
#include "snapshot-random.h"
#include "tests.h"

#define PROCESSES	2
#define TASKS		3	/* in each; their stacks are at the same addresses in all */
#define DEPTH		40
#define FRAME		48
#define THRESHOLD	60
#define STEPS		40000

struct stack {
	unsigned int depth;
	u64 deadlines[DEPTH];	/* 0 for a call that is no longer timed */
};

static u64 model_expire(struct stack *stack, u64 now)
{
	for (unsigned int i = 0; i < stack->depth; i++) {
		u64 deadline = stack->deadlines[i];

		if (deadline && deadline < now) {
			memset(stack->deadlines, 0, sizeof(stack->deadlines));
			return deadline;
		}
	}
	return 0;
}

/* Goroutines all have the same depths, and run in any thread. */
static struct snapshot_stack_point point(unsigned int task, unsigned int depth, bool go, u64 now)
{
	return (struct snapshot_stack_point){
		.pid = 100 * (1 + task / TASKS),
		.tid = 100 * (1 + task / TASKS) + 1 + (go ? now : task) % TASKS,
		.goroutine = go ? 0xc000 + task % TASKS : 0,
		.frame = (go ? 0 : 0x100000 * (1 + task % TASKS)) - FRAME * (u64)(depth + 1),
		.time = now,
	};
}

static void step(struct snapshot_calls *calls, struct stack *stack, unsigned int task, bool go,
		 u64 now, struct test_random *random)
{
	struct snapshot_stack_point at = point(task, stack->depth - 1, go, now);
	unsigned int kind = test_random__below(random, 20);

	if (!stack->depth || (kind < 9 && stack->depth < DEPTH)) {
		at = point(task, stack->depth, go, now);
		snapshot_calls__enter(calls, &at, false);
		stack->deadlines[stack->depth++] = now + THRESHOLD;
	} else if (kind < 14) {
		snapshot_calls__leave(calls, &at);
		stack->depth--;
	} else if (kind < 16) {
		snapshot_calls__tail_call(calls, &at);
		stack->depth--;
	} else if (kind < 18) {
		snapshot_calls__repeat(calls, &at);
		snapshot_calls__enter(calls, &at, false);
	} else if (kind < 19) {
		at.frame -= FRAME / 2;
		snapshot_calls__throw(calls, &at);
		stack->depth = test_random__below(random, stack->depth);
		at = point(task, stack->depth, go, now);
		at.frame += sizeof(u64);
		snapshot_calls__land(calls, &at);
	} else {
		snapshot_calls__forget_thread(calls, at.pid, at.tid, true);
		stack->depth *= go;
	}
}

static int against_model(struct snapshot_calls *calls, bool go)
{
	struct test_random random = test_random__seed(go);
	struct stack stacks[PROCESSES * TASKS] = { };
	unsigned int fired = 0;

	for (u64 now = 1; now < STEPS; now++) {
		unsigned int task = test_random__below(&random, ARRAY_SIZE(stacks));
		struct snapshot_overdue late = { };
		u64 due = 0;

		/* One call begins at each instant, so at most one is due. */
		for (unsigned int i = 0; i < ARRAY_SIZE(stacks); i++)
			due += model_expire(&stacks[i], now);
		fired += snapshot_calls__expire(calls, now, &late);
		TEST_ASSERT_VAL("deadline", late.deadline == due);

		step(calls, &stacks[task], task, go, now, &random);
	}
	TEST_ASSERT_VAL("nothing fired", fired);

	/* The main thread of a Go program takes every goroutine with it. */
	for (u32 pid = 100; pid <= 100 * PROCESSES; pid += 100) {
		if (go)
			snapshot_calls__forget_thread(calls, pid, pid, true);
		else
			snapshot_calls__forget_process(calls, pid);
	}
	TEST_ASSERT_VAL("calls left over", !hashmap__size(&calls->calls));
	TEST_ASSERT_VAL("groups left over", !hashmap__size(&calls->groups));
	return TEST_OK;
}

/* An exception in one fiber ends no call of another, whose stack is below. */
static int spares_other_fibers(struct snapshot_calls *calls)
{
	struct snapshot_stack_point at = { .pid = 1, .tid = 1, .frame = 0x1000, .time = 1 };

	snapshot_calls__enter(calls, &at, false);
	at.frame = 0x2000;
	at.time = 2;
	snapshot_calls__enter(calls, &at, false);
	at.frame = 0x1f00;
	snapshot_calls__throw(calls, &at);
	at.frame = 0x2008;
	snapshot_calls__land(calls, &at);
	TEST_ASSERT_VAL("calls", hashmap__size(&calls->calls) == 1);
	TEST_ASSERT_VAL("deadline", snapshot_calls__next(calls) == 1 + THRESHOLD);
	return TEST_OK;
}

static int is_bounded(struct snapshot_calls *calls)
{
	struct snapshot_stack_point at = { .pid = 1, .tid = 1 };

	for (at.frame = 0; at.frame < SNAPSHOT_CALLS_MAX; at.frame++)
		TEST_ASSERT_VAL("no room", !snapshot_calls__enter(calls, &at, false));
	TEST_ASSERT_VAL("no bound", snapshot_calls__enter(calls, &at, false));
	return TEST_OK;
}

static int test__snapshot_calls(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct snapshot_calls calls;
	int result;

	snapshot_calls__init(&calls, THRESHOLD);
	result = against_model(&calls, false) ?: against_model(&calls, true) ?:
		 spares_other_fibers(&calls);
	snapshot_calls__clear(&calls);
	result = result ?: is_bounded(&calls);
	snapshot_calls__clear(&calls);
	return result;
}

DEFINE_SUITE("Snapshot timed functions", snapshot_calls);
