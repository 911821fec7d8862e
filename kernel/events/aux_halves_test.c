// SPDX-License-Identifier: GPL-2.0
/*
 * AUX areas of two halves: the moment between a swap and the unit's move, which is too short
 * to be met from user space. aux_halves.c includes this.
 */

#include <kunit/test.h>

static void half_is_not_returned_under_the_unit(struct kunit *test)
{
	struct perf_buffer *rb = kunit_kzalloc(test, sizeof(*rb), GFP_KERNEL);
	char *area = kunit_kzalloc(test, 2 * PAGE_SIZE, GFP_KERNEL);
	void *pages[] = { area, area + PAGE_SIZE };
	struct perf_snapshot_half half;

	KUNIT_ASSERT_TRUE(test, rb && area);
	mutex_init(&rb->aux_mutex);
	refcount_set(&rb->aux_mmap_count, 1);
	rb->aux_pages = pages;
	rb->aux_nr_pages = ARRAY_SIZE(pages);
	rb->halves.split = true;

	aux_halves_begin(rb);
	KUNIT_ASSERT_TRUE(test, aux_halves_swap(rb, 1));
	KUNIT_EXPECT_EQ(test, query(rb, &half, true), -EBUSY);

	area[0] = 1;
	aux_halves_end(rb);
	KUNIT_EXPECT_EQ(test, query(rb, &half, true), 0);
	KUNIT_EXPECT_EQ(test, area[0], 0);
}

static struct kunit_case aux_halves_cases[] = {
	KUNIT_CASE(half_is_not_returned_under_the_unit),
	{}
};

static struct kunit_suite aux_halves_suite = {
	.name		= "perf_aux_halves",
	.test_cases	= aux_halves_cases,
};

kunit_test_suite(aux_halves_suite);
