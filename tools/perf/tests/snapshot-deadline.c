// SPDX-License-Identifier: GPL-2.0
/* The pairing of BEGINs and ENDs, against a stack of open calls for each thread. */
#include "util/debug.h"
#include "snapshot/trigger/deadline.h"
#include "snapshot-random.h"
#include "tests.h"

#define THREADS		5
#define DEPTH		64
#define THRESHOLD	25
#define STEPS		20000

struct stack {
	unsigned int depth;
	struct {
		u64 deadline;
		bool excused;	/* it was open during a stall that has fired */
	} calls[DEPTH];
};

/* The deadline that @stack has missed by @now, or 0. */
static u64 model_expire(struct stack *stack, u64 now)
{
	u64 missed = 0;

	for (unsigned int i = 0; i < stack->depth; i++) {
		if (!missed && !stack->calls[i].excused && stack->calls[i].deadline < now)
			missed = stack->calls[i].deadline;
		stack->calls[i].excused |= missed;
	}
	return missed;
}

static int against_model(struct snapshot_deadlines *deadlines)
{
	struct test_random random = test_random__seed(deadlines->heartbeat);
	struct stack stacks[THREADS] = { };
	unsigned int fired = 0;

	for (u64 now = 1; now < STEPS; now++) {
		u32 tid = test_random__below(&random, THREADS);
		unsigned int kind = test_random__below(&random, 20);
		struct stack *stack = &stacks[tid];
		struct snapshot_overdue late;
		u64 got[THREADS] = { };

		while (snapshot_deadlines__expire(deadlines, now, &late)) {
			got[late.tid] = late.deadline;
			fired++;
		}
		for (int i = 0; i < THREADS; i++)
			TEST_ASSERT_VAL("deadline", got[i] == model_expire(&stacks[i], now));

		if (!kind || stack->depth == DEPTH) {
			snapshot_deadlines__forget(deadlines, tid);
			stack->depth = 0;
		} else if (kind < 10 || deadlines->heartbeat) {
			snapshot_deadlines__begin(deadlines, tid, 1, tid, now);
			stack->depth *= !deadlines->heartbeat;
			stack->calls[stack->depth].deadline = now + THRESHOLD;
			stack->calls[stack->depth++].excused = false;
		} else {
			snapshot_deadlines__end(deadlines, tid);
			stack->depth -= !!stack->depth;
		}
	}
	TEST_ASSERT_VAL("nothing fired", fired);
	return TEST_OK;
}

static int test__snapshot_deadline(struct test_suite *test __maybe_unused,
				   int subtest __maybe_unused)
{
	struct snapshot_deadlines deadlines;
	int result = TEST_OK;

	for (int heartbeat = 0; !result && heartbeat < 2; heartbeat++) {
		snapshot_deadlines__init(&deadlines, THRESHOLD, heartbeat);
		result = against_model(&deadlines);
		snapshot_deadlines__clear(&deadlines);
	}
	return result;
}

DEFINE_SUITE("Snapshot duration triggers", snapshot_deadline);
