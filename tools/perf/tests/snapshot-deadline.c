// SPDX-License-Identifier: GPL-2.0
/* The pairing of BEGINs and ENDs, against a stack of open calls for each thread. */
#include <unistd.h>
#include <sys/syscall.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/target.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/open.h"
#include "snapshot/trigger/trigger.h"
#include "snapshot/trigger/waits.h"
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

static bool begin(struct snapshot_deadlines *deadlines, long key, u64 time, u64 frame)
{
	const struct snapshot_opening opening = { 1, key, time, NULL };

	return snapshot_deadlines__begin(deadlines, key, &opening, frame);
}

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
	const bool heartbeat = deadlines->repeat == SNAPSHOT_REPEAT_RESTARTS;
	struct test_random random = test_random__seed(heartbeat);
	struct stack stacks[THREADS] = { };
	unsigned int fired = 0;

	for (u64 now = 1; now < STEPS; now++) {
		u32 tid = test_random__below(&random, THREADS);
		unsigned int kind = test_random__below(&random, 20);
		struct stack *stack = &stacks[tid];
		struct snapshot_overdue late;
		u64 got[THREADS] = { };

		while (snapshot_deadlines__expire(deadlines, now, &late)) {
			got[late.begin.tid] = late.deadline;
			fired++;
		}
		for (int i = 0; i < THREADS; i++)
			TEST_ASSERT_VAL("deadline", got[i] == model_expire(&stacks[i], now));

		if (!kind || stack->depth == DEPTH) {
			snapshot_deadlines__forget(deadlines, tid);
			stack->depth = 0;
		} else if (kind < 10 || heartbeat) {
			begin(deadlines, tid, now, 0);
			stack->depth *= !heartbeat;
			stack->calls[stack->depth].deadline = now + THRESHOLD;
			stack->calls[stack->depth++].excused = false;
		} else {
			snapshot_deadlines__end(deadlines, tid, now);
			stack->depth -= !!stack->depth;
		}
	}
	TEST_ASSERT_VAL("nothing fired", fired);
	return TEST_OK;
}

static int keys_are_bounded(struct snapshot_deadlines *deadlines)
{
	struct snapshot_overdue late;

	for (u64 key = 0; key < THREADS; key++)
		TEST_ASSERT_VAL("no room", begin(deadlines, key, 1 + key, 0));
	TEST_ASSERT_VAL("no bound", !begin(deadlines, THREADS, 10, 0));

	/* A key that is open keeps its first BEGIN, and one END ends it. */
	TEST_ASSERT_VAL("refused", begin(deadlines, 0, 11, 0) && begin(deadlines, 1, 11, 0));
	snapshot_deadlines__end(deadlines, 1, 12);
	TEST_ASSERT_VAL("longest", deadlines->durations.longest == 10);
	TEST_ASSERT_VAL("no room after an END", begin(deadlines, THREADS, 13, 0));
	TEST_ASSERT_VAL("not late", snapshot_deadlines__expire(deadlines, 2 + THRESHOLD, &late));
	TEST_ASSERT_VAL("which", late.begin.time == 1 && late.lasted == THRESHOLD);

	TEST_ASSERT_VAL("a late key kept its place", begin(deadlines, THREADS + 1, 27, 0));
	TEST_ASSERT_VAL("not late", snapshot_deadlines__expire(deadlines, 4 + THRESHOLD, &late));
	snapshot_deadlines__end(deadlines, 2, 40);
	TEST_ASSERT_VAL("end",
			snapshot_durations__end_of(&deadlines->durations, 3, &(u64){ 0 }) == 40);

	snapshot_deadlines__forget_process(deadlines, 1);
	TEST_ASSERT_VAL("left over", !hashmap__size(&deadlines->keys));
	return TEST_OK;
}

static int unwinding_ends_inner_calls(struct snapshot_deadlines *deadlines)
{
	begin(deadlines, 0, 1, 3000);
	begin(deadlines, 0, 2, 2000);
	begin(deadlines, 0, 3, 1000);
	snapshot_deadlines__unwind(deadlines, 0, 2000, 4);
	TEST_ASSERT_VAL("the outer ended", snapshot_deadlines__next(deadlines) == 1 + THRESHOLD);
	snapshot_deadlines__end(deadlines, 0, 5);
	TEST_ASSERT_VAL("an inner stayed", snapshot_deadlines__next(deadlines) == UINT64_MAX);
	return TEST_OK;
}

/* At the time 1, CPU 0 wakes @tid for itself. */
static void wake(struct snapshot_timer *timer, struct evsel *evsel, u32 tid)
{
	u32 fields[] = { tid, 0 };
	struct perf_sample sample = { .time = 1, .raw_data = fields, .raw_size = sizeof(fields) };

	snapshot_waits__sample(timer, evsel, &sample);
}

static bool fires(struct snapshot_timer *timer)
{
	struct snapshot_overdue overdue;

	snapshot_waits__look(timer, 2 * THRESHOLD);
	snapshot_waits__look(timer, 3 * THRESHOLD);
	return snapshot_timer__expire(timer, 3 * THRESHOLD, &overdue);
}

static int check_wakeups(struct snapshot_timer *timer, struct evsel *evsel)
{
	const u32 self = syscall(SYS_gettid), other = self + 1;

	wake(timer, evsel, other);
	snapshot_waits__is_on(timer, 0, other, false);
	TEST_ASSERT_VAL("it turned out to have the CPU", !fires(timer));

	snapshot_timer__lose(timer, 0, 0);
	wake(timer, evsel, self);
	TEST_ASSERT_VAL("its CPU is silent, and it is running", !fires(timer));

	wake(timer, evsel, self);
	snapshot_waits__is_on(timer, 0, other, false);
	TEST_ASSERT_VAL("another has the CPU", fires(timer));

	snapshot_timer__forget_thread(timer, self, self, true);
	snapshot_waits__is_on(timer, 0, self, /*renamed=*/true);
	wake(timer, evsel, self);
	TEST_ASSERT_VAL("an exec has given it a new id", !fires(timer));

	wake(timer, evsel, other);
	snapshot_timer__forget_process(timer, other);
	TEST_ASSERT_VAL("an exec has taken the id of one that waited", !fires(timer));
	return TEST_OK;
}

static int running_threads_do_not_wait(void)
{
	const struct snapshot_trigger trigger = {
		.incident = SNAPSHOT_INCIDENT_RUNNABLE, .threshold = THRESHOLD,
		.pairing = SNAPSHOT_PAIR_WAITER,
	};
	struct snapshot_evsel_info info = {
		.fields = { 2, { { .size = 4 }, { .offset = 4, .size = 4 } } },
	};
	struct evsel *evsel = evsel__new(&(struct perf_event_attr){ });
	struct target target = { };
	struct snapshot_events events = { .target = &target, .lists = { evlist__new() } };
	struct snapshot_members members = { .events = &events };
	struct snapshot_timer timer = { };
	int result;

	evsel->priv = &info;
	result = snapshot_timer__init(&timer, &trigger, &members) ?: check_wakeups(&timer, evsel);
	snapshot_timer__exit(&timer);
	evsel->priv = NULL;
	evsel__put(evsel);
	evlist__put(events.lists[0]);
	return result;
}

static int test__snapshot_deadline(struct test_suite *test __maybe_unused,
				   int subtest __maybe_unused)
{
	static const struct {
		enum snapshot_repeat repeat;
		int (*fn)(struct snapshot_deadlines *deadlines);
	} cases[] = {
		{ SNAPSHOT_REPEAT_NESTS,	against_model },
		{ SNAPSHOT_REPEAT_RESTARTS,	against_model },
		{ SNAPSHOT_REPEAT_UNTIL_LATE,	keys_are_bounded },
		{ SNAPSHOT_REPEAT_NESTS,	unwinding_ends_inner_calls },
	};
	struct snapshot_deadlines deadlines;
	int result = TEST_OK;

	for (unsigned int i = 0; !result && i < ARRAY_SIZE(cases); i++) {
		snapshot_deadlines__init(&deadlines, THRESHOLD, cases[i].repeat, THREADS);
		result = cases[i].fn(&deadlines);
		snapshot_deadlines__clear(&deadlines);
	}
	return result ?: running_threads_do_not_wait();
}

DEFINE_SUITE("Snapshot duration triggers", snapshot_deadline);
