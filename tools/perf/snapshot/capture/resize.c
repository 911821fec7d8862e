// SPDX-License-Identifier: GPL-2.0
/*
 * Holding more time than the rings were made for.
 *
 * A resize makes a new ring and redirects the events to it. Both rings are
 * captured meanwhile. The old one's records move to ordinary memory,
 * where they stay until the new ring has wrapped.
 */
#include <errno.h>
#include <poll.h>
#include <string.h>

#include "util/debug.h"
#include "snapshot/base/units.h"
#include "snapshot/capture/overload.h"
#include "snapshot/capture/redirect.h"
#include "snapshot/capture/resize.h"
#include "snapshot/capture/spill.h"

#define LOOK_NS		(250 * NSEC_PER_MSEC)

/* A rise in the rate is seen after a quarter ring, which must be to spare. */
#define HEADROOM	1.5

/* A burst can look like any rate, so growth is in steps. */
#define GROWTH_MAX	4

/* A ring shrinks if, for two windows and this long, it was this many times too large. */
#define SHRINK_AFTER_NS	(5ULL * NSEC_PER_SEC)
#define SHRINK_FACTOR	8

/* An incident is often a burst, and the ring must last until it has grown again. */
#define RING_FLOOR	(1024 * 1024)

/* Only this thread removes rings, so @ring stays valid without the lock. */
static struct snapshot_ring *next_ring(struct snapshot_capture *capture, unsigned int group,
				       struct snapshot_ring *ring)
{
	struct list_head *head = &capture->groups[group].list, *next;

	mutex_lock(&capture->lock);
	next = ring ? ring->node.next : head->next;
	mutex_unlock(&capture->lock);
	return next == head ? NULL : list_entry(next, struct snapshot_ring, node);
}

#define for_each_ring(capture, group, ring) \
	for (ring = next_ring(capture, group, NULL); ring; ring = next_ring(capture, group, ring))

/* A snapshot that is under way may come back to @ring for its aftermath. */
static bool retire(struct snapshot_resizer *resizer, struct snapshot_ring *ring)
{
	struct snapshot_capture *capture = resizer->ring_sizes->capture;
	const u64 written = snapshot_capture__written(capture, ring);
	bool busy;

	if (ring->spilled != written)
		snapshot_spill__ring(capture, resizer->stacks, ring);
	if (ring->spilled < written)
		return false;

	mutex_lock(&capture->lock);
	busy = snapshot_capture__busy(capture);
	if (!busy) {
		capture->backend.ops->remove_ring(&capture->backend, ring);
		snapshot_rings__remove(&capture->groups[ring->place.group], ring);
	}
	mutex_unlock(&capture->lock);

	if (!busy)
		snapshot_ring__delete(ring);
	return !busy;
}

/* Returns whether some must wait. */
static bool retire_replaced(struct snapshot_resizer *resizer)
{
	struct snapshot_capture *capture = resizer->ring_sizes->capture;
	struct snapshot_ring *next, *ring;
	bool waiting = false;

	for (unsigned int group = 0; group < capture->nr_groups; group++) {
		for (ring = next_ring(capture, group, NULL); ring; ring = next) {
			next = next_ring(capture, group, ring);
			if (ring->replaced && !retire(resizer, ring))
				waiting = true;
		}
	}
	return waiting;
}

static int replace(struct snapshot_resizer *resizer, struct snapshot_ring *old, size_t size)
{
	struct snapshot_capture *capture = resizer->ring_sizes->capture;
	struct snapshot_ring *new;
	int err;

	/* The programs that are recorded may have come to need what was free at the start. */
	if (size > old->size &&
	    (u64)size * resizer->ring_sizes->budget.copies > snapshot_memory().available / 2)
		return -ENOSPC;

	/* A thread that has exited writes no more, and its ring is good as it is. */
	new = snapshot_rings__make(&capture->groups[old->place.group], &old->place, size);
	if (!new)
		return errno == ESRCH ? 0 : -errno;

	err = snapshot_capture__add_ring(capture, new);
	if (err) {
		snapshot_ring__delete(new);
		return err;
	}

	/* A ring that is too small could lose its past while the events are moved. */
	snapshot_spill__ring(capture, resizer->stacks, old);

	mutex_lock(&capture->moving);
	err = snapshot_ring__take_events(new, old, &resizer->thread);
	mutex_unlock(&capture->moving);
	if (err)
		return err;

	mutex_lock(&capture->lock);
	old->replaced = true;
	mutex_unlock(&capture->lock);
	/* Writers that began before the redirection may still be writing to the old ring. */
	return snapshot_wait_writers__all(&capture->writers);
}

/*
 * The bytes of the rings that are to stay; those of ring group @of count as @size if it is not
 * 0.
 */
static u64 live_bytes(struct snapshot_capture *capture, unsigned int of, size_t size)
{
	struct snapshot_ring *ring;
	u64 bytes = 0;

	for (unsigned int group = 0; group < capture->nr_groups; group++) {
		for_each_ring(capture, group, ring) {
			if (!ring->replaced)
				bytes += size && group == of ? size : ring->size;
		}
	}
	return bytes;
}

static int resize_all(struct snapshot_resizer *resizer, size_t size)
{
	struct snapshot_capture *capture = resizer->ring_sizes->capture;
	struct snapshot_ring *ring;
	int err = 0;

	if (size > SNAPSHOT_RING_MAX ||
	    live_bytes(capture, 0, size) > resizer->ring_sizes->budget.rings_max)
		return -E2BIG;

	/* One at a time, so that little more than the final size is ever locked. */
	do {
		retire_replaced(resizer);
		for_each_ring(capture, 0, ring) {
			if (ring->size != size && !ring->replaced &&
			    ring->sized_for != resizer->round)
				break;
		}
		if (ring) {
			ring->sized_for = resizer->round;
			err = replace(resizer, ring, size);
		}
	} while (ring && !err && !snapshot_thread__stopping(&resizer->thread));

	if (!err) {
		__atomic_store_n(&capture->groups[0].size, size, __ATOMIC_RELAXED);
		resizer->floors[0] = size;
	}
	return err;
}

static void warn_short(struct snapshot_resizer *resizer, struct snapshot_ring *ring, double needed,
		       int err)
{
	struct snapshot_capture *capture = resizer->ring_sizes->capture;
	u64 all = live_bytes(capture, ring->place.group, snapshot_ring_size(needed));
	const struct snapshot_memory memory = snapshot_memory();
	const bool tight = memory.limit < memory.ram && memory.available < 4 * all;
	double share = ring->size * HEADROOM / needed;

	if (share >= 1 || resizer->warned)
		return;

	resizer->warned = true;
	if (err == -E2BIG || err == -ENOSPC)
		all = snapshot_ring_sizes__budget_for(resizer->ring_sizes, all);
	pr_warning("--snapshot-window: at this rate a ring holds %s, not %s; that takes %s %s%s, or --snapshot-spill\n",
		   snapshot_time_text(capture->window * share).s,
		   snapshot_time_text(capture->window).s,
		   err == -E2BIG ? "--snapshot-memory" : "about", snapshot_size_text(all).s,
		   err == -E2BIG ? (tight ? " and a higher limit on perf's cgroup" : "") :
		   err == -ENOSPC ? " of memory, which is not free" :
		   " of locked memory, up to three times over ('ulimit -l')");
}

static void grow(struct snapshot_resizer *resizer, struct snapshot_ring *ring, double needed)
{
	struct snapshot_capture *capture = resizer->ring_sizes->capture;
	size_t size = snapshot_ring_size(min_t(double, needed, (u64)ring->size * GROWTH_MAX));
	u64 others = live_bytes(capture, 0, 0) - ring->size;
	int err = -E2BIG;

	/* A smaller step may fit where the whole one does not. */
	for (; size > ring->size && err; size /= 2) {
		if (size <= SNAPSHOT_RING_MAX &&
		    others + size <= snapshot_ring_sizes__grow_max(resizer->ring_sizes))
			err = replace(resizer, ring, size);
	}
	if (err && err != -EINTR)
		warn_short(resizer, ring, needed, err);
}

static void fit_to_window(struct snapshot_resizer *resizer, struct snapshot_ring *ring)
{
	struct snapshot_capture *capture = resizer->ring_sizes->capture;
	struct snapshot_mark now = {
		snapshot_capture__written(capture, ring), snapshot_clock__now(capture->clock),
	};
	u64 bytes = now.position - ring->rate_mark.position;
	u64 time = now.time - ring->rate_mark.time;
	size_t floor = resizer->floors[ring->place.group];
	double needed = HEADROOM * bytes * capture->window / (time + 1);

	if (bytes < ring->size / 5 && (time < 2 * capture->window || time < SHRINK_AFTER_NS))
		return;

	ring->rate_mark = now;
	if (needed > ring->size)
		grow(resizer, ring, needed);
	else if (needed * SHRINK_FACTOR < ring->size && ring->size > floor &&
		 time >= SHRINK_AFTER_NS)
		replace(resizer, ring, snapshot_ring_size(max_t(u64, (2 * needed), floor)));
}

static void look_at_rings(struct snapshot_resizer *resizer)
{
	struct snapshot_capture *capture = resizer->ring_sizes->capture;
	struct snapshot_ring *ring;

	for (unsigned int group = 0; group < capture->nr_groups; group++)
		snapshot_rings__woken(&capture->groups[group]);

	/* With a spill, the window is held there. */
	if (capture->spill) {
		snapshot_spill__due(capture, resizer->stacks);
		return;
	}

	for (unsigned int group = 0; group < capture->nr_groups; group++) {
		for_each_ring(capture, group, ring) {
			if (!ring->replaced && !snapshot_thread__stopping(&resizer->thread))
				fit_to_window(resizer, ring);
		}
	}
}

static void *resizer_thread(void *arg)
{
	struct snapshot_resizer *resizer = arg;
	struct snapshot_capture *capture = resizer->ring_sizes->capture;
	const bool watching = capture->window || capture->spill;
	struct pollfd fds[SNAPSHOT_RING_GROUPS_MAX + 1] = { { resizer->thread.wake_fd, POLLIN,
							      0 } };
	struct snapshot_overload overload;
	unsigned int nr = 1;

	for (unsigned int i = 0; watching && i < capture->nr_groups; i++) {
		if (!capture->plan->brief[i].loss)
			fds[nr++] = (struct pollfd){ capture->groups[i].poll_fd, POLLIN, 0 };
	}

	if (resizer->stacks)
		snapshot_overload__init(&overload);

	while (!snapshot_thread__stopping(&resizer->thread)) {
		size_t asked = __atomic_load_n(&resizer->asked, __ATOMIC_ACQUIRE);
		bool waiting;

		if (asked) {
			resizer->round++;
			/* The release below publishes the result to snapshot_resizer__resized(). */
			resizer->result = resize_all(resizer, asked);
			__atomic_store_n(&resizer->asked, 0, __ATOMIC_RELEASE);
			snapshot_wake(resizer->done_fd);
		}
		if (resizer->stacks)
			snapshot_overload__step(&overload);
		if (watching)
			look_at_rings(resizer);
		waiting = retire_replaced(resizer);

		snapshot_poll(fds, nr, watching || waiting ? LOOK_NS : SNAPSHOT_FOREVER);
		snapshot_sleep(resizer->thread.wake_fd, 0);
	}
	return NULL;
}

int snapshot_resizer__start(struct snapshot_resizer *resizer,
			    struct snapshot_ring_sizes *ring_sizes,
			    struct snapshot_spill_stacks *stacks, int done_fd)
{
	*resizer = (struct snapshot_resizer){
		.ring_sizes = ring_sizes, .stacks = stacks, .done_fd = done_fd,
	};
	memcpy(resizer->floors, ring_sizes->sizes.groups, sizeof(resizer->floors));
	resizer->floors[0] = min_t(size_t, RING_FLOOR, resizer->floors[0]);
	return snapshot_thread__start(&resizer->thread, "perf-resize", false, resizer_thread,
				      resizer);
}

void snapshot_resizer__stop(struct snapshot_resizer *resizer)
{
	snapshot_thread__stop(&resizer->thread);
}

void snapshot_resizer__resize(struct snapshot_resizer *resizer, size_t size)
{
	__atomic_store_n(&resizer->asked, size, __ATOMIC_RELEASE);
	snapshot_wake(resizer->thread.wake_fd);
}

bool snapshot_resizer__resized(struct snapshot_resizer *resizer, int *result)
{
	if (__atomic_load_n(&resizer->asked, __ATOMIC_ACQUIRE))
		return false;

	*result = resizer->result;
	return true;
}
