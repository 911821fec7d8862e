// SPDX-License-Identifier: GPL-2.0
/* The spill: how memory is divided on machines of any size, and what a snapshot gets of it. */
#include <limits.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "util/debug.h"
#include "snapshot/ring/compress.h"
#include "snapshot/capture/budget.h"
#include "snapshot/capture/kept.h"
#include "snapshot/stall/source.h"
#include "snapshot-random.h"
#include "tests.h"

#define CASES		2000
#define MINUTES(n)	((n) * 60ULL * NSEC_PER_SEC)

/* The rings that the service has with BPF. The clock's are the default group. */
static void plan_service(struct snapshot_plan *plan)
{
	const struct snapshot_source *const sources[] = {
		&snapshot_source_clock, &snapshot_source_waits, &snapshot_source_switches,
		&snapshot_source_block, &snapshot_source_signals, &snapshot_source_sockets,
		&snapshot_source_retransmits, &snapshot_source_file_locks, &snapshot_source_reclaim,
	};
	const unsigned int abilities = ~(unsigned int)(SNAPSHOT_HAS_PMU | SNAPSHOT_CAN_PACK);
	const struct snapshot_source_event *event;

	*plan = (struct snapshot_plan){ .set_aside = 32 * SZ_1M };
	for (unsigned int i = 0; i < ARRAY_SIZE(sources); i++) {
		for (event = sources[i]->events; event->name; event++) {
			if (event->ring_size && !(event->needs & ~abilities) &&
			    !(event->unless & abilities))
				snapshot_plan__add_group(plan, event->ring_size);
		}
	}
}

/* The spill must hold @seconds, and each ring of stacks a whole @ring_size. */
static int fits(unsigned int cpus, u64 ram_mib, unsigned int seconds, size_t ring_size)
{
	const struct snapshot_options options = {
		.stalls = true, .spill = true, .spill_time = MINUTES(5), .window = MINUTES(5),
		.ring_pages = UINT_MAX,
	};
	const struct snapshot_memory memory = { ram_mib << 20, ram_mib << 20, ram_mib << 19 };
	struct snapshot_plan plan;
	struct snapshot_budget budget = {
		.copies = 3, .nr_tracking = cpus, .plan = &plan, .own = 16 * SZ_1M, .unwinds = true,
	};
	struct snapshot_sizes sizes;

	plan_service(&plan);
	for (unsigned int i = 0; i < plan.nr_groups; i++)
		budget.counts[i] = cpus;
	sizes = snapshot_sizes__asked(&options, &budget);
	TEST_ASSERT_VAL("fit", !snapshot_budget__fit(&budget, &sizes, &options, memory));

	/* bench/history reads this. */
	pr_debug("%u CPUs and %llu MiB: spill %llu, clock %zu, waits %zu, total %llu\n", cpus,
		 (unsigned long long)ram_mib, (unsigned long long)budget.spill, sizes.groups[0],
		 sizes.groups[1], (unsigned long long)snapshot_budget__total(&budget, &sizes));
	TEST_ASSERT_VAL("total", snapshot_budget__total(&budget, &sizes) <=
				 memory.ram / 8 + plan.set_aside);
	TEST_ASSERT_VAL("time", budget.spill / SNAPSHOT_SPILL_RATE / cpus >= seconds);
	TEST_ASSERT_VAL("rings", min(sizes.groups[0], sizes.groups[1]) >= ring_size);
	return TEST_OK;
}

static int test__budget(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return fits(1, 1024, 300, SZ_1M) ?: fits(2, 2048, 300, SZ_4M) ?:
	       fits(8, 8192, 300, SZ_2M) ?: fits(64, 64 << 10, 300, SZ_4M) ?:
	       fits(64, 256 << 10, 300, SZ_4M) ?: fits(512, 1024 << 10, 300, SZ_4M);
}

/* Each record is a word, which has its position. */
static struct snapshot_window *new_window(struct list_head *list, u64 begin, u64 end)
{
	struct snapshot_window *window = snapshot_window__new(end - begin, NULL);
	union perf_event *event;

	if (!window)
		return NULL;

	window->data = window->buf;
	window->len = end - begin;
	window->end = end;
	for (u64 at = begin; at < end; at += sizeof(u64)) {
		event = (void *)window->data + at - begin;
		event->header = (struct perf_event_header){ at, 0, sizeof(u64) };
	}
	list_add_tail(&window->node, list);
	return window;
}

/* The spill takes what is new up to @end, at times in place of its last window. */
static int spill(struct snapshot_kept *kept, u64 end, bool join)
{
	struct snapshot_window *last = snapshot_kept__last(kept, 0), *window;
	const u64 begin = !last ? 0 : join ? snapshot_window__begin(last) : last->end;
	LIST_HEAD(list);

	window = new_window(&list, begin, end);
	TEST_ASSERT_VAL("store", window && !snapshot_window__store(window, false));
	if (last && join)
		snapshot_kept__drop(kept, last);
	snapshot_kept__add(kept, window);
	return TEST_OK;
}

static int take(struct snapshot_kept *kept, struct list_head *windows, u64 *serial, u64 written)
{
	const struct snapshot_window *window;
	u64 taken = 0;

	TEST_ASSERT_VAL("share", !snapshot_kept__share(kept, windows, serial));
	list_for_each_entry(window, windows, node)
		taken = max(taken, window->end);
	TEST_ASSERT_VAL("ring", new_window(windows, taken, written));
	return TEST_OK;
}

static int one_aftermath(unsigned int seed, struct snapshot_kept *kept, struct list_head *windows)
{
	struct test_random random = test_random__seed(seed);
	u64 written = 0, spilled = 0, serial = 0, next = 0;
	struct snapshot_window *window;
	union perf_event *event;

	/* The spill lags behind the ring, as it does when its copy is older than a snapshot's. */
	for (int takes = 0; takes < 2; takes++) {
		for (unsigned int steps = test_random__below(&random, 5); steps; steps--) {
			written += 8 * test_random__below(&random, 6);
			spilled += 8 * test_random__below(&random, (written - spilled) / 8 + 1);
			if (spill(kept, spilled, test_random__below(&random, 2)))
				return TEST_FAIL;
		}
		if (take(kept, windows, &serial, written))
			return TEST_FAIL;
	}

	list_for_each_entry(window, windows, node) {
		TEST_ASSERT_VAL("load", !snapshot_window__load(window));
		snapshot_window__for_each(window, event) {
			TEST_ASSERT_VAL("each once, in order", event->header.type == next);
			next += sizeof(u64);
		}
	}
	TEST_ASSERT_VAL("all", next == written);
	return TEST_OK;
}

static int test__aftermath(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int result = TEST_OK;

	for (unsigned int seed = 0; seed < CASES && !result; seed++) {
		struct snapshot_kept kept = { .windows = LIST_HEAD_INIT(kept.windows) };
		LIST_HEAD(windows);

		result = one_aftermath(seed, &kept, &windows);
		snapshot_windows__delete(&windows);
		snapshot_windows__delete(&kept.windows);
		if (result)
			pr_debug("seed %u\n", seed);
	}
	return result;
}

static struct test_case tests__snapshot_spill[] = {
	TEST_CASE("The service's memory, on machines of any size", budget),
	TEST_CASE("An aftermath has each record once", aftermath),
	{ }
};

struct test_suite suite__snapshot_spill = {
	.desc = "Snapshot spill",
	.test_cases = tests__snapshot_spill,
};
