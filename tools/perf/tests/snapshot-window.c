// SPDX-License-Identifier: GPL-2.0
/* The cut of a backward ring, against a list of all that was ever written. */
#include <string.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/ring/compress.h"
#include "snapshot/ring/forward-reader.h"
#include "snapshot/ring/repair.h"
#include "snapshot/capture/copy.h"
#include "snapshot-random.h"
#include "tests.h"

#define RING_SIZE	4096
#define RECORDS_MAX	1024
#define CASES		3000

struct model {
	u64 ring[RING_SIZE / sizeof(u64)];
	u64 written;
	unsigned int nr;
	u16 sizes[RECORDS_MAX];
};

/* Word @i of record @serial. Any of them could pass for a header. */
static u64 word_of(unsigned int serial, unsigned int i, u16 size)
{
	union {
		struct perf_event_header header;
		u64 word;
	} value = { .header = { 1 + serial % 20, serial + i, i ? (serial + i) % 5 * 4 : size } };

	return value.word;
}

static void write_record(struct model *model, u16 size)
{
	model->written += size;
	for (unsigned int i = 0; i < size / sizeof(u64); i++)
		model->ring[(-model->written / sizeof(u64) + i) % ARRAY_SIZE(model->ring)] =
			word_of(model->nr, i, size);
	model->sizes[model->nr++] = size;
}

static void write_some(struct model *model, struct test_random *random, unsigned int nr,
		       unsigned int largest)
{
	while (nr--)
		write_record(model, 8 * (1 + test_random__below(random, largest / 8)));
}

/* @window must be the most of the first @nr records that fit in @room, oldest first. */
static int expect(const struct snapshot_window *window, const struct model *model,
		  unsigned int nr, u64 room)
{
	const u64 *word = (const void *)window->data;
	unsigned int first = nr;
	size_t len = 0;

	while (first && len + model->sizes[first - 1] <= room)
		len += model->sizes[--first];
	TEST_ASSERT_EQUAL("length", (int)window->len, (int)len);

	for (; first < nr; first++) {
		for (unsigned int i = 0; i < model->sizes[first] / sizeof(u64); i++)
			TEST_ASSERT_VAL("contents",
					*word++ == word_of(first, i, model->sizes[first]));
	}
	return TEST_OK;
}

/* The writer goes on for a while between the reading of the head and the copy. */
static int one_cut(unsigned int seed, struct model *model, struct snapshot_window *window)
{
	struct test_random random = test_random__seed(seed);
	unsigned int largest = 8 << test_random__below(&random, 9), nr;
	u64 end, limit = RING_SIZE, advance;

	memset(model, 0, sizeof(*model));
	write_some(model, &random, test_random__below(&random, 4 * RING_SIZE / largest / 3 + 3),
		   largest);
	while (seed % 7 == 0 && model->written < RING_SIZE)
		write_record(model, min_t(u64, 64, RING_SIZE - model->written));
	if (seed % 3 == 0)
		limit = test_random__below(&random, RING_SIZE);

	nr = model->nr;
	end = model->written;
	write_some(model, &random, seed % 2 * test_random__below(&random, 40), largest);
	advance = min_t(u64, model->written - end, RING_SIZE);

	snapshot_window__fill(window, (const void *)model->ring, RING_SIZE, -end % RING_SIZE,
			      min(limit, end), /*evlist=*/NULL);
	snapshot_window__keep_newest(window, RING_SIZE - advance);
	limit = min(limit, RING_SIZE - advance);
	TEST_ASSERT_VAL("cut", !expect(window, model, nr, limit));

	TEST_ASSERT_VAL("pack", !snapshot_window__store(window, true) &&
			!snapshot_window__load(window));
	return expect(window, model, nr, limit);
}

static int test__cut(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static struct model model;

	for (unsigned int seed = 0; seed < CASES; seed++) {
		struct snapshot_window *window = snapshot_window__new(RING_SIZE, NULL);
		int result = window ? one_cut(seed, &model, window) : TEST_FAIL;

		if (window)
			snapshot_window__delete(window);
		if (result) {
			pr_debug("seed %u\n", seed);
			return result;
		}
	}
	return TEST_OK;
}

#define DAMAGE_CASES	500
#define SAMPLES_MAX	24

/* Writes a sample with a stack copy whose words could pass for headers. Returns its words. */
static size_t write_sample(u64 *words, unsigned int serial, struct test_random *random)
{
	const unsigned int frames = test_random__below(random, 4);
	const unsigned int copied = test_random__below(random, 12);
	size_t nr = 1;

	words[nr++] = 0x400000 + serial;
	words[nr++] = frames;
	for (unsigned int i = 0; i < frames; i++)
		words[nr++] = 0x500000 + i;
	words[nr++] = copied * sizeof(u64);
	for (unsigned int i = 0; i < copied; i++)
		words[nr++] = word_of(PERF_RECORD_SAMPLE - 1, 0, 8 + 8 * (i % 5));
	if (copied)
		words[nr++] = copied * sizeof(u64);

	*(struct perf_event_header *)words = (struct perf_event_header){
		PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, nr * sizeof(u64)
	};
	return nr;
}

/* With @evlist every sample comes back as it was. Without, what is not in the window is stated. */
static int one_damage(unsigned int seed, struct evlist *evlist, struct snapshot_window *window)
{
	struct test_random random = test_random__seed(seed);
	u64 whole[RING_SIZE / sizeof(u64)] = { }, ring[ARRAY_SIZE(whole)] = { };
	size_t starts[SAMPLES_MAX + 1] = { }, len, stated;
	unsigned int nr = 0;
	union perf_event *event;

	for (unsigned int i = 0; i < SAMPLES_MAX; i++)
		starts[i + 1] = starts[i] + write_sample(whole + starts[i], i, &random);
	len = starts[SAMPLES_MAX] * sizeof(u64);
	memcpy(ring, whole, len);
	/* The sample that overruns may end with a zero, or with the id of a cgroup. */
	for (unsigned int i = 0; i <= seed % 6; i++)
		ring[starts[1 + test_random__below(&random, SAMPLES_MAX - 1)]] = seed % 7 * 9;

	window->end = len;
	snapshot_window__fill(window, (const void *)ring, RING_SIZE, 0, len, evlist);
	stated = window->unparsed;
	snapshot_window__for_each(window, event) {
		const u64 *was = whole + starts[SAMPLES_MAX - ++nr];

		stated += event->header.type == SNAPSHOT_RECORD_UNPARSED ? event->header.size : 0;
		if (evlist)
			TEST_ASSERT_VAL("restored", !memcmp(event, was, event->header.size));
	}
	TEST_ASSERT_VAL("all", window->len + window->unparsed == len);
	TEST_ASSERT_VAL("loss", evlist ? nr == SAMPLES_MAX && !stated : stated);
	return TEST_OK;
}

static int test__damage(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER,
	};
	struct evlist *evlist = evlist__new();
	struct evsel *evsel = evsel__new(&attr);
	int result = TEST_OK;

	TEST_ASSERT_VAL("events", evlist && evsel);
	evlist__add(evlist, evsel);
	for (unsigned int seed = 0; seed < DAMAGE_CASES && !result; seed++) {
		struct snapshot_window *window = snapshot_window__new(RING_SIZE, NULL);

		result = window ? one_damage(seed, seed % 5 ? evlist : NULL, window) : TEST_FAIL;
		if (window)
			snapshot_window__delete(window);
		if (result)
			pr_debug("seed %u\n", seed);
	}
	evlist__put(evlist);
	return result;
}

/* The mark must never be newer than the oldest record, nor much older. */
static int test__marks(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct test_random random = test_random__seed(1);
	static u64 positions[2000];
	struct perf_event_mmap_page page = { };
	struct snapshot_ring ring = { .page = &page, .size = RING_SIZE };

	for (u64 now = 1; now < ARRAY_SIZE(positions); now++) {
		u64 held = UINT64_MAX, step = 8 << now / 100 % 11, mark;

		positions[now] = positions[now - 1] + test_random__below(&random, 3) * step;
		page.data_head = -positions[now];
		mark = snapshot_ring__mark(&ring, now, &held);
		TEST_ASSERT_VAL("too new",
				!positions[mark] || positions[mark] + RING_SIZE <= positions[now]);
		TEST_ASSERT_VAL("too old", mark == now ||
				positions[now] - positions[mark + 1] < RING_SIZE + RING_SIZE / 4);
	}
	return TEST_OK;
}

/* A 32-bit kernel's data_head wraps, and its upper half is zero. */
static int test__narrow_head(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct snapshot_ring wide = { }, narrow = { };

	for (u64 written = 0; written < 20ULL << 30; written += 0x3456788) {
		TEST_ASSERT_VAL("64-bit", snapshot_ring__position(&wide, -written) == written);
		TEST_ASSERT_VAL("32-bit",
				snapshot_ring__position(&narrow, (u32)-written) == written);
	}
	return TEST_OK;
}

static u64 time_in_body(void *arg __maybe_unused, union perf_event *event)
{
	return event->sample.array[0];
}

static void fill_ring(void *arg, union perf_event *event __maybe_unused, u64 time __maybe_unused)
{
	struct snapshot_ring *ring = arg;

	ring->page->data_head = ring->size;
}

/* A forward ring fills up while its reader is stopped in the middle of a drain. */
static int test__late_overflow(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static struct { struct perf_event_header header; u64 time; } records[1024];
	struct perf_event_mmap_page page = { .data_head = sizeof(*records) };
	struct snapshot_ring ring = {
		.page = &page, .data = (void *)records, .size = sizeof(records),
	};
	struct snapshot_rings rings = { .list = LIST_HEAD_INIT(rings.list) };
	struct snapshot_forward_reader drain = { .time = time_in_body, .record = fill_ring,
						.arg = &ring };

	for (unsigned int i = 0; i < ARRAY_SIZE(records); i++) {
		records[i].header.size = sizeof(*records);
		records[i].time = i;
	}
	snapshot_rings__add(&rings, &ring);
	TEST_ASSERT_VAL("drain", !snapshot_rings__read_forward(&rings, &drain) && drain.lost);
	TEST_ASSERT_VAL("since", drain.lost_since > 512 && drain.lost_since < 1023);
	TEST_ASSERT_VAL("unread", page.data_tail == sizeof(*records));
	return TEST_OK;
}

static struct test_case tests__snapshot_window[] = {
	TEST_CASE("Cut of a ring that is being overwritten", cut),
	TEST_CASE("Headers that were overwritten", damage),
	TEST_CASE("Age of a ring's oldest record", marks),
	TEST_CASE("Positions on a 32-bit kernel", narrow_head),
	TEST_CASE("Overflow during a drain", late_overflow),
	{ }
};

struct test_suite suite__snapshot_window = {
	.desc = "Snapshot windows",
	.test_cases = tests__snapshot_window,
};
