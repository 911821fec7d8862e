// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests: the fused and the general path write the same bytes.
 *
 * A real but disabled event supplies the choice of path. Two
 * copies of it, one barred from the fused path, get a ring each and a clock that
 * stands still, and are handed the same hits through perf_tp_event().
 */

#include <kunit/test.h>
#include <linux/perf_event.h>
#include <linux/prandom.h>
#include <linux/trace_events.h>

#include "internal.h"

#define RING_PAGES	2
#define RING_SIZE	(RING_PAGES * PAGE_SIZE)
#define MAX_PAYLOAD	260
#define FRAMES		2
#define POISON		0xa5
#define ID_BITS		(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |	\
			 PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define OTHER_BITS	(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD)

static const u64 fused_bits[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP, PERF_SAMPLE_TID, PERF_SAMPLE_TIME,
	PERF_SAMPLE_ADDR, PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU,
	PERF_SAMPLE_PERIOD, PERF_SAMPLE_RAW, PERF_SAMPLE_CALLCHAIN,
};

enum { FUSED, GENERAL, PATHS };

struct fixture {
	struct perf_event_attr	attr;
	/* Keeps the tracepoint registered, which is slow to do for each event. */
	struct perf_event	*holder;
	struct perf_event	events[PATHS];
	struct perf_buffer	*rings[PATHS];
	struct rnd_state	rnd;
	struct pt_regs		regs;
	u64			payload[DIV_ROUND_UP(MAX_PAYLOAD, sizeof(u64))];
};

static u64 still_clock(void)
{
	return 0x0123456789abcdefULL;
}

static void make_events(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&f->attr, -1, current, NULL, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, event);

	for (int path = 0; path < PATHS; path++) {
		struct perf_event *copy = &f->events[path];

		*copy = *event;
		copy->state = PERF_EVENT_STATE_ACTIVE;
		/* Only the system call works these out. */
		copy->header_size = sizeof(u64) * hweight64(f->attr.sample_type & OTHER_BITS);
		copy->id_header_size = sizeof(u64) * hweight64(f->attr.sample_type & ID_BITS);
		copy->clock = still_clock;
		copy->ctx = f->holder->ctx;
		copy->rb = f->rings[path];
	}
	f->events[GENERAL].event_caps &= ~PERF_EV_CAP_FUSED;

	/* The copies need only what the holder keeps alive. */
	perf_event_release_kernel(event);
}

/* Give both events one hit, with the same registers and preemption state. */
static void hit(struct fixture *f, u64 count, u32 size)
{
	struct hlist_head head;

	prandom_bytes_state(&f->rnd, f->payload, size);

	guard(irqsave)();
	guard(preempt)();
	perf_fetch_caller_regs(&f->regs);

	INIT_HLIST_HEAD(&head);
	for (int path = 0; path < PATHS; path++) {
		f->events[path].pending_kill = 0;
		hlist_add_head(&f->events[path].hlist_entry, &head);
	}

	perf_tp_event(f->attr.config, count, f->payload, size, &f->regs, &head,
		      perf_swevent_get_recursion_context(), NULL);
}

/* Only __perf_event_overflow() sets it. */
static bool went_general(struct fixture *f, int path)
{
	return f->events[path].pending_kill;
}

static u8 *ring_byte(struct perf_buffer *rb, unsigned long pos)
{
	const int shift = PAGE_SHIFT + page_order(rb);

	return rb->data_pages[(pos >> shift) & (rb->nr_pages - 1)] + (pos & ((1UL << shift) - 1));
}

static void reset_rings(struct fixture *f, unsigned long head, unsigned long from, unsigned long to)
{
	for (int path = 0; path < PATHS; path++) {
		local_set(&f->rings[path]->head, head);
		for (unsigned long pos = from; pos != to; pos += sizeof(u64))
			memset(ring_byte(f->rings[path], pos), POISON, sizeof(u64));
	}
}

static bool rings_match(struct fixture *f, unsigned long from, unsigned long to)
{
	struct perf_buffer *a = f->rings[FUSED], *b = f->rings[GENERAL];

	for (unsigned long pos = from; pos != to; pos += sizeof(u64)) {
		if (*(u64 *)ring_byte(a, pos) != *(u64 *)ring_byte(b, pos))
			return false;
	}

	return local_read(&a->head) == local_read(&b->head) &&
	       a->user_page->data_head == b->user_page->data_head &&
	       local64_read(&f->events[FUSED].count) == local64_read(&f->events[GENERAL].count);
}

/* Move a record over the ring's end, which is a page edge with any page size. */
static void sweep_edge(struct kunit *test, u32 payload_size)
{
	struct fixture *f = test->priv;
	const u64 type = f->attr.sample_type;
	const unsigned long edge = 4 * RING_SIZE, margin = 2 * sizeof(u64);
	unsigned long size = sizeof(u64) * (1 + hweight64(type & ~PERF_SAMPLE_RAW));

	if (type & PERF_SAMPLE_RAW)
		size += sizeof(u32) + payload_size;

	/* How far the kernel's stack can be walked depends on the architecture. */
	if (type & PERF_SAMPLE_CALLCHAIN) {
		reset_rings(f, 0, 0, 0);
		hit(f, 1, payload_size);
		size = abs(local_read(&f->rings[GENERAL]->head));
	}

	for (unsigned long start = edge - size - 8; start <= edge + 8; start += 8) {
		u64 count = type & PERF_SAMPLE_PERIOD ? prandom_u32_state(&f->rnd) : 1;
		unsigned long from = start - margin, to = start + size + margin;
		struct perf_event_header *header = (void *)ring_byte(f->rings[FUSED], start);

		reset_rings(f, f->attr.write_backward ? start + size : start, from, to);
		hit(f, count, payload_size);

		KUNIT_ASSERT_TRUE_MSG(test, !went_general(f, FUSED) && went_general(f, GENERAL) &&
				      header->size == size && rings_match(f, from, to),
				      "type %#llx, %lu bytes at %ld", type, size, start - edge);
	}
}

/* As the probes make them: whole words, less the size field. */
static u32 random_payload_size(struct fixture *f)
{
	return 12 + prandom_u32_state(&f->rnd) % ((MAX_PAYLOAD - 12) / 8 + 1) * 8;
}

static void all_sample_types(struct kunit *test, bool backward)
{
	struct fixture *f = test->priv;

	f->attr.write_backward = backward;

	for (unsigned int set = 0; set < BIT(ARRAY_SIZE(fused_bits)); set++) {
		f->attr.sample_type = 0;
		for (size_t i = 0; i < ARRAY_SIZE(fused_bits); i++)
			f->attr.sample_type |= set & BIT(i) ? fused_bits[i] : 0;

		make_events(test);
		sweep_edge(test, random_payload_size(f));
	}
}

static void same_bytes_forward(struct kunit *test)
{
	all_sample_types(test, false);
}

static void same_bytes_backward(struct kunit *test)
{
	all_sample_types(test, true);
}

static void same_bytes_with_any_payload_size(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_RAW;
	make_events(test);
	for (u32 size = 12; size <= MAX_PAYLOAD; size += 8)
		sweep_edge(test, size);
}

static void same_bytes_after_a_loss(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->attr.sample_id_all = 1;
	for (size_t i = 0; i < ARRAY_SIZE(fused_bits); i++)
		f->attr.sample_type |= fused_bits[i];
	make_events(test);

	for (unsigned long head = RING_SIZE - 256; head <= RING_SIZE; head += 8) {
		reset_rings(f, head, head, head + 512);
		for (int path = 0; path < PATHS; path++)
			local_set(&f->rings[path]->lost, head);
		hit(f, 1, 20);

		KUNIT_ASSERT_FALSE(test, went_general(f, FUSED));
		KUNIT_ASSERT_EQ(test, *(u32 *)ring_byte(f->rings[FUSED], head), PERF_RECORD_LOST);
		KUNIT_ASSERT_TRUE(test, rings_match(f, head, head + 512));
	}
}

static struct perf_callchain_entry *chain_to_spoil;

/* The clock is read after the space is reserved, so it can do as an NMI would. */
static u64 spoiling_clock(void)
{
	chain_to_spoil->nr = 0;
	return still_clock();
}

static void chain_that_changes_keeps_its_size(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct perf_buffer *rb = f->rings[FUSED];
	const unsigned long start = RING_SIZE - 2 * sizeof(u64);
	struct perf_event_header *header = (void *)ring_byte(rb, start);
	unsigned long size;

	f->attr.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
	make_events(test);
	f->events[FUSED].clock = spoiling_clock;

	scoped_guard(irqsave) {
		perf_fetch_caller_regs(&f->regs);
		scoped_guard(rcu)
			chain_to_spoil = perf_callchain(&f->events[FUSED], &f->regs);
		reset_rings(f, start, start, start + 128);
		hit(f, 1, 12);
	}

	size = local_read(&rb->head) - start;
	KUNIT_EXPECT_EQ(test, header->size, size);
	KUNIT_EXPECT_EQ(test, *(u64 *)ring_byte(rb, RING_SIZE), size / sizeof(u64) - 3);
}

/* So that a bit which is added to the fused path gets added to the tests above. */
static void no_other_sample_bit_is_fused(struct kunit *test)
{
	struct fixture *f = test->priv;
	u64 others = PERF_SAMPLE_MAX - 1;

	for (size_t i = 0; i < ARRAY_SIZE(fused_bits); i++)
		others &= ~fused_bits[i];

	/* A tracepoint cannot have this one. */
	others &= ~PERF_SAMPLE_BRANCH_STACK;

	for (; others; others &= others - 1) {
		f->attr.sample_type = others & -others;
		make_events(test);
		KUNIT_EXPECT_FALSE(test, f->events[FUSED].event_caps & PERF_EV_CAP_FUSED);
	}
}

static void odd_hits_go_general(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->attr.sample_type = PERF_SAMPLE_RAW;
	make_events(test);

	hit(f, 1, 16);
	KUNIT_EXPECT_TRUE(test, went_general(f, FUSED));

	/* Without PERF_SAMPLE_PERIOD, this is two samples. */
	hit(f, 2, 12);
	KUNIT_EXPECT_TRUE(test, went_general(f, FUSED));
}

static int fixture_init(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);
	struct trace_event_file *file;

	if (!f)
		return -ENOMEM;

	test->priv = f;
	prandom_seed_state(&f->rnd, 1);

	file = trace_get_event_file(NULL, "sched", "sched_process_exec");
	if (IS_ERR(file))
		return PTR_ERR(file);

	f->attr.size = sizeof(f->attr);
	f->attr.type = PERF_TYPE_TRACEPOINT;
	f->attr.config = file->event_call->event.type;
	f->attr.sample_period = 1;
	f->attr.sample_max_stack = FRAMES;
	f->attr.disabled = 1;
	trace_put_event_file(file);

	for (int path = 0; path < PATHS; path++) {
		f->rings[path] = rb_alloc(RING_PAGES, 0, -1, 0);
		if (!f->rings[path])
			return -ENOMEM;

		/* The copies of the event must queue no wake-up. */
		f->rings[path]->watermark = ULONG_MAX;
	}

	/* It keeps the buffers for call chains too. */
	f->attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	f->holder = perf_event_create_kernel_counter(&f->attr, -1, current, NULL, NULL);
	f->attr.sample_type = 0;
	return PTR_ERR_OR_ZERO(f->holder);
}

static void fixture_exit(struct kunit *test)
{
	struct fixture *f = test->priv;

	if (!f)
		return;

	if (!IS_ERR_OR_NULL(f->holder))
		perf_event_release_kernel(f->holder);

	for (int path = 0; path < PATHS; path++) {
		if (f->rings[path])
			rb_free(f->rings[path]);
	}
}

static struct kunit_case fused_cases[] = {
	KUNIT_CASE_SLOW(same_bytes_forward),
	KUNIT_CASE_SLOW(same_bytes_backward),
	KUNIT_CASE(same_bytes_with_any_payload_size),
	KUNIT_CASE(same_bytes_after_a_loss),
	KUNIT_CASE(chain_that_changes_keeps_its_size),
	KUNIT_CASE(no_other_sample_bit_is_fused),
	KUNIT_CASE(odd_hits_go_general),
	{}
};

static struct kunit_suite fused_suite = {
	.name		= "perf_fused_sample",
	.init		= fixture_init,
	.exit		= fixture_exit,
	.test_cases	= fused_cases,
};

kunit_test_suite(fused_suite);
