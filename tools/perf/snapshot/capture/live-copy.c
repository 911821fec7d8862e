// SPDX-License-Identifier: GPL-2.0
/*
 * Capture on any kernel, without pausing.
 *
 * DOC: Copying a live ring
 *
 * Writers overwrite the oldest records while we copy. So read data_head, copy,
 * learn how far writers had got by the end of the copy, and keep only what that
 * left alone.
 *
 * data_head does not tell how far: it is published when the outermost writer
 * ends, and lags while one is in flight. A later reading does, once one of these
 * has happened after the copy:
 *
 *  - The writers in flight have ended; see wait-writers.c.
 *
 *  - data_head has changed three times. A ring has one writing CPU at a time,
 *    and each publication there is, in perf_output_put_handle(),
 *
 *	L: head = rb->head;  B: smp_wmb();  S: data_head = head;
 *
 *    never interleaved with another. Let S1, S2 and S3 be stores that our first
 *    reading after the copy did not see. Any data store that follows B2 is
 *    ordered after S1, so if the copy had seen one, that reading, which comes
 *    after an smp_rmb(), would have seen S1. Hence every store that the copy saw
 *    precedes B2. Its space was reserved before it was made, so before L3, and
 *    S3 covers it. S2 would not do: a nested writer can run between L2 and B2.
 *
 * A busy ring, which loses most by waiting, is thus settled within microseconds.
 *
 * A CPU that is stuck takes no visitor and ends no grace period. So after a while,
 * as many more of the oldest bytes are dropped as can be in flight there.
 */
#include <errno.h>
#include <stdlib.h>
#include <asm/barrier.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "snapshot/capture/copy.h"
#include "snapshot/capture/wait-writers.h"

#define CHANGES_NEEDED	3
#define SPIN_NS		(10 * NSEC_PER_USEC)	/* before another CPU is disturbed */
#define POLL_NS		(200 * NSEC_PER_USEC)
#define PATIENCE_NS	(50 * NSEC_PER_MSEC)	/* with a visitor that gets no CPU */

struct unsettled {
	struct snapshot_ring *ring;
	struct snapshot_window *window;
	u64 head;
	unsigned int changes;
	u64 ticket;	/* 0 until quiescence is asked for */
};

static void settle(struct unsettled *u, u64 in_flight)
{
	struct snapshot_window *window = u->window;
	u64 advance = snapshot_ring__position(u->ring, snapshot_ring__head(u->ring)) - window->end;
	size_t copied = window->len;

	advance += in_flight;
	snapshot_window__keep_newest(window, u->ring->size - min_t(u64, advance, u->ring->size));
	window->overrun = copied - window->len;
}

static bool try_settle(const struct snapshot_wait_writers *writers, struct unsettled *u)
{
	u64 head = snapshot_ring__head(u->ring);
	int cpu = u->ring->place.cpu;

	u->changes += head != u->head;
	u->head = head;
	/* Writers cannot be preempted, so none is in flight on the CPU that runs this. */
	if (u->changes < CHANGES_NEEDED && (cpu < 0 || cpu != sched_getcpu()) &&
	    !(u->ticket && snapshot_wait_writers__done(writers, cpu, u->ticket)))
		return false;

	settle(u, 0);
	return true;
}

/* Returns how many are left. */
static unsigned int settle_some(const struct snapshot_wait_writers *writers, struct unsettled *list,
				unsigned int nr)
{
	for (unsigned int i = 0; i < nr;) {
		if (try_settle(writers, &list[i]))
			list[i] = list[--nr];
		else
			i++;
	}
	return nr;
}

/* Returns 1 if @u is left to be settled, else 0 or an error. */
static int copy_ring(struct snapshot_wait_writers *writers, struct snapshot_copy *copy,
		     struct snapshot_ring *ring, struct unsettled *u)
{
	const struct snapshot_clock *clock = copy->groups->clock;
	u64 head = snapshot_ring__head(ring);
	u64 end = snapshot_ring__position(ring, head);
	u64 wanted = snapshot_copy__wanted(copy, ring, end);
	u64 start;

	*u = (struct unsettled){ .ring = ring };
	u->window = snapshot_copy__add_window(copy, ring, end);
	if (!u->window)
		return -ENOMEM;
	if (!wanted)
		return 0;

	snapshot_window__fill(u->window, ring->data, ring->size, head & (ring->size - 1), wanted,
			      copy->evlist);
	/* Pairs with B, above: the copy comes before every later reading of the head. */
	smp_rmb();
	u->head = snapshot_ring__head(ring);

	start = snapshot_clock__now(clock);
	do {
		if (try_settle(writers, u))
			return 0;
	} while (snapshot_clock__now(clock) - start < SPIN_NS);

	u->ticket = snapshot_wait_writers__ask(writers, ring->place.cpu);
	return 1;
}

/* A snapshot is not to wait for the spill. Only the spill's own thread removes rings. */
static void let_go(const struct snapshot_copy *copy) NO_THREAD_SAFETY_ANALYSIS
{
	if (copy->spill_lock)
		mutex_unlock(copy->spill_lock);
}

static void take_back(const struct snapshot_copy *copy) NO_THREAD_SAFETY_ANALYSIS
{
	if (copy->spill_lock)
		mutex_lock(copy->spill_lock);
}

static void settle_all(struct snapshot_wait_writers *writers, const struct snapshot_copy *copy,
		       struct unsettled *list, unsigned int nr)
{
	const struct snapshot_clock *clock = copy->groups->clock;
	const u64 start = snapshot_clock__now(clock);

	while ((nr = settle_some(writers, list, nr)) &&
	       snapshot_clock__now(clock) - start < PATIENCE_NS) {
		let_go(copy);
		snapshot_sleep(writers->progress_fd, POLL_NS);
		take_back(copy);
	}

	while (nr--)
		settle(&list[nr], snapshot_window__in_flight(list[nr].window));
}

int snapshot_copy__live(struct snapshot_wait_writers *writers, struct snapshot_copy *copy)
{
	struct snapshot_rings *group;
	struct snapshot_ring *ring;
	struct unsettled *list;
	unsigned int nr = 0;
	int ret = 0;

	for (unsigned int i = 0; i < copy->nr_groups; i++)
		nr += copy->groups[i].nr;
	list = calloc(nr + 1, sizeof(*list));
	if (!list)
		return -ENOMEM;

	nr = 0;
	snapshot_copy__for_each_ring(copy, group, ring) {
		if (copy->spill_lock && !ring->to_spill)
			continue;
		if (copy->spill_lock)
			ring->taken = ring->spilled;

		copy->time = snapshot_clock__now(group->clock);
		ret = copy_ring(writers, copy, ring, &list[nr]);
		if (ret < 0)
			goto out;
		nr = settle_some(writers, list, nr + ret);
		let_go(copy);
		take_back(copy);
	}
	settle_all(writers, copy, list, nr);
	ret = 0;
out:
	free(list);
	return ret;
}
