// SPDX-License-Identifier: GPL-2.0
/*
 * AUX areas of two halves: a freeze lends the reader one, and the unit goes on in the other.
 */

#include <linux/bitfield.h>
#include <linux/iopoll.h>
#include <linux/perf_aux_halves.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>

#include "internal.h"
#include "snapshot_set.h"

/**
 * DOC: Swapping halves
 *
 * Buffers are swapped, never pages, since a driver's tables hold physical addresses.
 * The driver sets up each half as a buffer of its own, and the mapping has both.
 *
 * A freeze only counts a swap, in one word, from any context. The unit follows in
 * perf_aux_output_begin(), so its buffer never changes under an open handle, and only
 * its own CPU writes ->aux_priv and ->aux_head. One that is running is made to get
 * there by the IPI that would otherwise hold it; see "Holding a trace unit". After that
 * IPI nothing writes to the half that was left, and its head is final.
 *
 * That half is lent until the reader returns it. A freeze that finds it so swaps
 * nothing, and holds the unit. The word names the freeze that last decided, so that all
 * who ask on its behalf get one answer, whatever the reader does meanwhile.
 */

#define STATE_LENT	BIT_ULL(0)
#define STATE_HELD	BIT_ULL(1)
#define STATE_SWAPS	GENMASK_ULL(17, 2)
#define STATE_FREEZE	GENMASK_ULL(63, 18)

#define HALF_SIZE_VER0	56

/* How long a return waits for the unit to leave that half. */
#define LEAVE_US	(100 * USEC_PER_MSEC)
#define LEAVE_POLL_US	100

static_assert(sizeof(struct perf_snapshot_half) == HALF_SIZE_VER0);

static unsigned int nr_swaps(const struct aux_halves *halves)
{
	return FIELD_GET(STATE_SWAPS, atomic64_read(&halves->state));
}

/* @freeze grows with each one, of any set. Returns false if the unit is to be held. */
bool aux_halves_swap(struct perf_buffer *rb, u64 freeze)
{
	s64 old = atomic64_read(&rb->halves.state);
	u64 new;

	do {
		/* If another set has frozen since, it may be holding the unit. */
		if (FIELD_GET(STATE_FREEZE, old) >= freeze)
			return FIELD_GET(STATE_FREEZE, old) == freeze && !(old & STATE_HELD);

		new = FIELD_PREP(STATE_FREEZE, freeze) | STATE_LENT;
		if (old & STATE_LENT)
			new |= STATE_HELD | (old & STATE_SWAPS);
		else
			new |= FIELD_PREP(STATE_SWAPS, FIELD_GET(STATE_SWAPS, old) + 1);
	} while (!atomic64_try_cmpxchg(&rb->halves.state, &old, new));

	return !(new & STATE_HELD);
}

/* Whether @freeze has swapped the halves, and none has come since. It decides nothing. */
bool aux_halves_swapped(const struct perf_buffer *rb, u64 freeze)
{
	const u64 state = atomic64_read(&rb->halves.state);

	return FIELD_GET(STATE_FREEZE, state) == freeze && !(state & STATE_HELD);
}

/* Whether the unit has left the half that is lent. */
bool aux_halves_adopted(const struct perf_buffer *rb)
{
	/* Pairs with aux_halves_begin(), so that the head of that half is seen too. */
	return smp_load_acquire(&rb->halves.adopted) == nr_swaps(&rb->halves);
}

/* A transaction is about to begin. */
void aux_halves_begin(struct perf_buffer *rb)
{
	struct aux_halves *halves = &rb->halves;
	unsigned int swaps;

	WRITE_ONCE(halves->in_use, true);
	smp_mb(); /* L, matches K */
	swaps = nr_swaps(halves);
	if (likely(swaps == halves->adopted))
		return;

	rb->aux_priv = halves->priv[swaps & 1];
	rb->aux_head = 0;
	halves->gap = halves->stopped ? local_clock() - halves->stopped : 0;
	halves->stopped = 0;

	/* Pairs with aux_halves_adopted(). */
	smp_store_release(&halves->adopted, swaps);
}

/* One has ended, at ->aux_head. */
void aux_halves_end(struct perf_buffer *rb)
{
	struct aux_halves *halves = &rb->halves;

	WRITE_ONCE(halves->head[rb_aux_half(rb)], rb->aux_head);
	if (unlikely(nr_swaps(halves) != halves->adopted))
		halves->stopped = local_clock();

	smp_store_release(&halves->in_use, false); /* N, matches M */
}

/**
 * perf_aux_half_is_new - Check whether the trace must start with a sync point
 * @handle: Of a transaction that has just begun.
 *
 * Return: true at the very start of a half, which is read without what came before.
 */
bool perf_aux_half_is_new(const struct perf_output_handle *handle)
{
	return rb_aux_split(handle->rb) && !handle->head;
}

/* The area has its pages, and the driver has set up the first half. */
int aux_halves_setup(struct perf_buffer *rb, struct perf_event *event, bool overwrite)
{
	const int nr_pages = rb_aux_unit_pages(rb);
	struct aux_halves *halves = &rb->halves;

	*halves = (struct aux_halves){ .split = true, .priv[0] = rb->aux_priv };
	rb->aux_head = 0;

	/* The ring may be shared with another kind of unit than the one that split it. */
	if (!overwrite || !(event->pmu->capabilities & PERF_PMU_CAP_AUX_SWAP))
		return -EINVAL;

	halves->priv[1] = event->pmu->setup_aux(event, rb->aux_pages + nr_pages, nr_pages, true);
	return halves->priv[1] ? 0 : -ENOMEM;
}

/* The core frees the one that the unit is in. */
void aux_halves_free(struct perf_buffer *rb)
{
	void *other = rb->halves.priv[!rb_aux_half(rb)];

	if (other)
		rb->free_aux(other);
	rb->halves = (struct aux_halves){ .split = true };
}

int perf_aux_split(struct perf_event *event, unsigned long flags)
{
	struct perf_buffer *rb;

	if (flags)
		return -EINVAL;

	/* As for perf_mmap(), this keeps the event its PMU and its ring. */
	guard(mutex)(&event->mmap_mutex);

	if (event->state <= PERF_EVENT_STATE_REVOKED)
		return -ENODEV;
	if (!(event->pmu->capabilities & PERF_PMU_CAP_AUX_SWAP))
		return -EOPNOTSUPP;

	rb = event->rb;
	if (!rb)
		return -ENXIO;

	guard(mutex)(&rb->aux_mutex);
	if (rb_has_aux(rb))
		return -EBUSY;

	rb->halves.split = true;
	return 0;
}

static void describe(const struct perf_buffer *rb, struct perf_snapshot_half *half)
{
	const u64 state = atomic64_read(&rb->halves.state);
	const unsigned int active = FIELD_GET(STATE_SWAPS, state) & 1;
	const bool adopted = aux_halves_adopted(rb);

	half->half_size = (u64)rb_aux_unit_pages(rb) << PAGE_SHIFT;
	half->offset = active * half->half_size;
	half->head = READ_ONCE(rb->halves.head[active]);
	if (!(state & STATE_LENT))
		return;

	half->flags = PERF_SNAPSHOT_HALF_LENT;
	half->lent_offset = !active * half->half_size;
	half->lent_head = READ_ONCE(rb->halves.head[!active]);
	half->gap_ns = adopted ? READ_ONCE(rb->halves.gap) : 0;
}

/* A unit does not count its laps, so a reader tells a wrap by what is past the head. */
static void take_back(struct perf_buffer *rb)
{
	const unsigned int lent = !(nr_swaps(&rb->halves) & 1), nr = rb_aux_unit_pages(rb);

	for (unsigned int i = 0; i < nr; i++) {
		clear_page(rb->aux_pages[lent * nr + i]);
		cond_resched();
	}
	WRITE_ONCE(rb->halves.head[lent], 0);

	/* Fully ordered: the zeroes come before any swap to this half. */
	atomic64_fetch_andnot(STATE_LENT, &rb->halves.state);
}

/*
 * A swap is counted before the unit is made to follow. A transaction that begins later adopts it
 * first, so only one that is open already can be in the half that is lent.
 */
static bool is_in_lent_half(const struct perf_buffer *rb)
{
	smp_mb(); /* K, matches L */
	return !aux_halves_adopted(rb) && smp_load_acquire(&rb->halves.in_use); /* M, matches N */
}

static int query(struct perf_buffer *rb, struct perf_snapshot_half *half, bool returned)
{
	bool busy;

	guard(mutex)(&rb->aux_mutex);

	if (!rb_aux_split(rb) || !refcount_read(&rb->aux_mmap_count))
		return -ENXIO;

	if (returned && !(atomic64_read(&rb->halves.state) & STATE_LENT))
		return -EALREADY;
	if (returned && read_poll_timeout(is_in_lent_half, busy, !busy, LEAVE_POLL_US, LEAVE_US,
					  false, rb))
		return -EBUSY;

	if (returned)
		take_back(rb);

	describe(rb, half);
	return 0;
}

int perf_aux_half(struct perf_event *event, struct perf_snapshot_half __user *arg)
{
	int err, user_size = snapshot_user_size(arg, HALF_SIZE_VER0);
	struct perf_snapshot_half half = { };
	struct perf_buffer *rb;
	u32 flags;

	if (user_size < 0)
		return user_size;
	if (get_user(flags, &arg->flags))
		return -EFAULT;
	if (flags & ~PERF_SNAPSHOT_HALF_RETURN)
		return -EINVAL;

	rb = ring_buffer_get(event);
	if (!rb)
		return -ENXIO;

	err = query(rb, &half, flags);
	ring_buffer_put(rb);
	return err ?: snapshot_copy_out(arg, user_size, &half, sizeof(half));
}

#if IS_BUILTIN(CONFIG_PERF_SNAPSHOT_KUNIT_TEST)
#include "aux_halves_test.c"
#endif
