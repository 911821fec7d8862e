// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for where a window is cut.
 *
 * The test is the ring's writer, so it can overwrite an exact number of bytes
 * at an exact point of the copy.
 */

#include <kunit/test.h>
#include <linux/perf_event.h>
#include <linux/prandom.h>
#include <linux/vmalloc.h>

#include "internal.h"
#include "snapshot_window.h"

#define RING_SIZE	max(4 * SNAPSHOT_CHUNK, 2 * PAGE_SIZE)
#define RECORD		64UL

struct fixture {
	struct perf_event	event;
	struct snapshot_window	win;
	u32			written;
};

/* A record's type is its number, and so is each word of its body. */
static void begin_record(struct kunit *test, struct perf_output_handle *handle, u16 size)
{
	struct fixture *f = test->priv;
	struct perf_event_header header = { .type = ++f->written, .size = size };
	u64 word = header.type;

	KUNIT_ASSERT_EQ(test, perf_output_begin_backward(handle, NULL, &f->event, size), 0);
	perf_output_put(handle, header);
	for (size -= sizeof(header); size; size -= sizeof(word))
		perf_output_put(handle, word);
}

static void write_record(struct kunit *test, u16 size)
{
	struct perf_output_handle handle;

	begin_record(test, &handle, size);
	perf_output_end(&handle);
}

static void write_bytes(struct kunit *test, unsigned long bytes)
{
	while (bytes) {
		u16 size = min(bytes, RECORD);

		write_record(test, size);
		bytes -= size;
	}
}

/* Return the number of the newest record. */
static u32 latch(struct kunit *test)
{
	struct fixture *f = test->priv;

	snapshot_window_latch(&f->win, ring_buffer_get(&f->event));
	return f->written;
}

/* Finish the copy; the window must hold intact records, from @newest down. */
static void finish(struct kunit *test, u32 newest)
{
	struct fixture *f = test->priv;
	unsigned long offset = 0;

	while (f->win.todo)
		snapshot_window_copy(&f->win);
	snapshot_window_finish(&f->win);

	KUNIT_ASSERT_EQ(test, refcount_read(&f->event.rb->refcount), 1);

	for (; offset < f->win.size; newest--) {
		const struct perf_event_header *header = f->win.data + offset;
		const u64 *words = (const u64 *)header;

		KUNIT_ASSERT_EQ(test, header->type, newest);
		for (size_t i = 1; i < header->size / sizeof(u64); i++)
			KUNIT_ASSERT_EQ(test, words[i], newest);
		offset += header->size;
	}
	KUNIT_ASSERT_EQ(test, offset, f->win.size);
}

static void expect_window(struct kunit *test, unsigned long size, unsigned long cut)
{
	const struct fixture *f = test->priv;

	KUNIT_EXPECT_EQ(test, f->win.size, size);
	KUNIT_EXPECT_EQ(test, f->win.cut, cut);
}

static void empty_ring(struct kunit *test)
{
	finish(test, latch(test));
	expect_window(test, 0, 0);
}

static void exactly_full_ring(struct kunit *test)
{
	write_bytes(test, RING_SIZE);
	finish(test, latch(test));
	expect_window(test, RING_SIZE, 0);
}

static void remains_of_oldest_record_are_not_a_cut(struct kunit *test)
{
	write_bytes(test, 3 * RING_SIZE + 8);
	finish(test, latch(test));
	expect_window(test, RING_SIZE - RECORD + 8, 0);
}

static void writes_into_unused_space_cut_nothing(struct kunit *test)
{
	u32 newest;

	write_bytes(test, RING_SIZE / 2);
	newest = latch(test);
	write_bytes(test, RING_SIZE / 4);
	finish(test, newest);
	expect_window(test, RING_SIZE / 2, 0);
}

static void one_word_overrun_costs_one_record(struct kunit *test)
{
	u32 newest;

	write_bytes(test, RING_SIZE);
	newest = latch(test);
	write_bytes(test, 8);
	finish(test, newest);
	expect_window(test, RING_SIZE - RECORD, 8);
}

static void lapped_ring_is_all_cut(struct kunit *test)
{
	u32 newest;

	write_bytes(test, RING_SIZE);
	newest = latch(test);
	write_bytes(test, 2 * RING_SIZE + RECORD);
	finish(test, newest);
	expect_window(test, 0, RING_SIZE);
}

static void writer_behind_the_copy_cuts_nothing(struct kunit *test)
{
	struct fixture *f = test->priv;
	u32 newest;

	write_bytes(test, RING_SIZE);
	newest = latch(test);
	while (f->win.todo) {
		snapshot_window_copy(&f->win);
		write_bytes(test, SNAPSHOT_CHUNK);
	}
	finish(test, newest);
	expect_window(test, RING_SIZE, 0);
}

static void overtaking_writer_leaves_no_hole(struct kunit *test)
{
	struct fixture *f = test->priv;
	u32 newest;

	write_bytes(test, RING_SIZE);
	newest = latch(test);
	snapshot_window_copy(&f->win);
	write_bytes(test, SNAPSHOT_CHUNK + RECORD);
	finish(test, newest);
	expect_window(test, RING_SIZE - SNAPSHOT_CHUNK - RECORD, SNAPSHOT_CHUNK + RECORD);
}

static void ring_larger_than_window(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->win.capacity = RING_SIZE / 4;
	write_bytes(test, RING_SIZE);
	finish(test, latch(test));
	expect_window(test, RING_SIZE / 4, RING_SIZE - RING_SIZE / 4);
}

static void only_a_ring_that_is_written_is_threatened(struct kunit *test)
{
	struct fixture *f = test->priv;
	u32 newest;

	write_bytes(test, RING_SIZE);
	newest = latch(test);
	KUNIT_EXPECT_FALSE(test, snapshot_window_threatened(&f->win));

	write_bytes(test, RECORD);
	KUNIT_EXPECT_TRUE(test, snapshot_window_threatened(&f->win));
	snapshot_window_copy(&f->win);
	KUNIT_EXPECT_FALSE(test, snapshot_window_threatened(&f->win));

	/* It is so again well before the writer has caught up. */
	write_bytes(test, SNAPSHOT_CHUNK / 4);
	KUNIT_EXPECT_TRUE(test, snapshot_window_threatened(&f->win));
	finish(test, newest);
	expect_window(test, RING_SIZE - RECORD, RECORD);
}

static void settles_with_the_outermost_writer(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct perf_output_handle outer;
	bool settled_early;
	u32 newest;

	begin_record(test, &outer, RECORD);
	write_record(test, RECORD);
	newest = latch(test);
	settled_early = snapshot_window_settled(&f->win);
	perf_output_end(&outer);

	KUNIT_EXPECT_FALSE(test, settled_early);
	KUNIT_EXPECT_TRUE(test, snapshot_window_settled(&f->win));
	finish(test, newest);
	expect_window(test, 2 * RECORD, 0);
}

static void random_sizes_and_overruns(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct rnd_state rnd;

	prandom_seed_state(&rnd, 1);
	write_bytes(test, RING_SIZE);

	for (int round = 0; round < 32; round++) {
		unsigned long overrun = prandom_u32_state(&rnd) % (RING_SIZE / 2) & ~7UL;
		u32 newest;

		for (int i = 0; i < 64; i++)
			write_record(test, 8 + prandom_u32_state(&rnd) % 256 * 8);
		newest = latch(test);
		write_bytes(test, overrun);
		finish(test, newest);

		KUNIT_EXPECT_EQ(test, f->win.cut, overrun);
		KUNIT_EXPECT_LT(test, RING_SIZE - overrun - f->win.size, 2048);
	}
}

static void malformed_headers_end_the_walk(struct kunit *test)
{
	struct perf_event_header records[4] = { { .size = 8 }, { .size = 8 } };
	static const u16 bad_sizes[] = { 0, 4, 12, 24, 0xfff8 };

	for (size_t i = 0; i < ARRAY_SIZE(bad_sizes); i++) {
		records[2].size = bad_sizes[i];
		KUNIT_EXPECT_EQ(test, snapshot_whole_records(records, sizeof(records)), 16);
	}

	KUNIT_EXPECT_EQ(test, snapshot_whole_records(records, 15), 8);
	KUNIT_EXPECT_EQ(test, snapshot_whole_records(records, 7), 0);
}

static int fixture_init(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;

	test->priv = f;
	f->win.capacity = RING_SIZE;
	f->win.data = vmalloc(RING_SIZE);
	f->event.rb = rb_alloc(RING_SIZE >> PAGE_SHIFT, 0, -1, 0);
	if (!f->win.data || !f->event.rb)
		return -ENOMEM;

	/* The event is too bare for a wake-up. */
	f->event.rb->watermark = LONG_MAX;
	return 0;
}

static void fixture_exit(struct kunit *test)
{
	struct fixture *f = test->priv;

	if (!f)
		return;

	if (f->event.rb)
		rb_free(f->event.rb);
	vfree(f->win.data);
}

static struct kunit_case snapshot_window_cases[] = {
	KUNIT_CASE(empty_ring),
	KUNIT_CASE(exactly_full_ring),
	KUNIT_CASE(remains_of_oldest_record_are_not_a_cut),
	KUNIT_CASE(writes_into_unused_space_cut_nothing),
	KUNIT_CASE(one_word_overrun_costs_one_record),
	KUNIT_CASE(lapped_ring_is_all_cut),
	KUNIT_CASE(writer_behind_the_copy_cuts_nothing),
	KUNIT_CASE(overtaking_writer_leaves_no_hole),
	KUNIT_CASE(ring_larger_than_window),
	KUNIT_CASE(only_a_ring_that_is_written_is_threatened),
	KUNIT_CASE(settles_with_the_outermost_writer),
	KUNIT_CASE(random_sizes_and_overruns),
	KUNIT_CASE(malformed_headers_end_the_walk),
	{}
};

static struct kunit_suite snapshot_window_suite = {
	.name		= "perf_snapshot_window",
	.init		= fixture_init,
	.exit		= fixture_exit,
	.test_cases	= snapshot_window_cases,
};

kunit_test_suite(snapshot_window_suite);
