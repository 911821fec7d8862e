// SPDX-License-Identifier: GPL-2.0
/* Which rings are spilled when, and how their windows are kept. */
#include <errno.h>

#include "util/cpumap.h"
#include "snapshot/ring/compress.h"
#include "snapshot/events/sampled-tasks.h"
#include "snapshot/capture/spill.h"

/*
 * Unwinding leaves a few KiB of a ring, which would compress badly. So a window is kept as it is,
 * and joined with the next, until it is this large or this old.
 */
#define JOINED_BYTES	(128 << 10)
#define JOINED_NS	(15ULL * NSEC_PER_SEC)

/* The ring wakes its reader at each quarter. */
static bool is_due(const struct snapshot_capture *capture, struct snapshot_ring *ring, u64 now)
{
	const struct snapshot_brief_group *brief = &capture->plan->brief[ring->place.group];
	const u64 new = min_t(u64, snapshot_ring__written(ring) - ring->spilled, ring->size);
	const u64 time = now - min(now, ring->spilled_time ?: ring->born);

	if (!capture->spill || new < ring->size / 5)
		return false;
	return !brief->loss || new <= (double)brief->bytes_per_second * time / NSEC_PER_SEC;
}

#define for_each_ring(capture, i, ring)				\
	for (unsigned int i = 0; i < (capture)->nr_groups; i++)	\
		snapshot_rings__for_each(&(capture)->groups[i], ring)

/* Returns a bit for each group that has a ring to spill. Those in @together go all or none. */
static unsigned int choose_rings(struct snapshot_capture *capture, const struct snapshot_ring *also,
				 unsigned int together, u64 now)
{
	struct snapshot_ring *ring;
	unsigned int groups = 0;

	for_each_ring(capture, i, ring) {
		ring->to_spill = ring == also || is_due(capture, ring, now);
		groups |= ring->to_spill << i;
	}
	for_each_ring(capture, i, ring) {
		if ((groups & together) && (together >> i & 1))
			ring->to_spill |= snapshot_ring__written(ring) != ring->spilled;
	}
	return groups;
}

static bool is_small(const struct snapshot_capture *capture, const struct snapshot_window *window,
		     u64 now)
{
	const u64 share = capture->spill / 64 / cpu__max_present_cpu().cpu;

	return window->len < min_t(u64, JOINED_BYTES, share) &&
	       window->extent.first + JOINED_NS > now;
}

/* The ring's last window, if that is waiting for @window to be joined to it; or NULL. */
static struct snapshot_window *find_open(struct snapshot_capture *capture,
					 const struct snapshot_window *window)
{
	struct snapshot_window *last = snapshot_kept__last(&capture->kept, window->ring_id);

	return last && last->open && last->end == snapshot_window__begin(window) ? last : NULL;
}

/* Returns @window, or one that replaces it on its list and begins with the ring's open window. */
static struct snapshot_window *join_open(struct snapshot_capture *capture,
					 struct snapshot_window *window)
{
	struct snapshot_window *open, *both = NULL;

	mutex_lock(&capture->lock);
	open = find_open(capture, window);
	open = open ? snapshot_window__share(open) : NULL;
	mutex_unlock(&capture->lock);
	if (!open)
		return window;

	if (!snapshot_window__load(open))
		both = snapshot_window__join(open, window);
	snapshot_window__delete(open);
	if (!both)
		return window;

	list_add(&both->node, &window->node);
	snapshot_window__delete(window);
	return both;
}

/* Compression runs without the lock, so that it holds up no snapshot. */
static int keep(struct snapshot_capture *capture, struct snapshot_window *window, u64 now)
{
	struct snapshot_window *joined;
	struct snapshot_ring *ring;
	int err;

	mutex_lock(&capture->lock);
	ring = snapshot_rings__find_by_id(&capture->groups[window->place.group], window->ring_id);
	window->born = max(window->born, capture->started);
	if (snapshot_window__begin(window) == window->after)
		window->since = ring->spilled_time;
	mutex_unlock(&capture->lock);

	window = join_open(capture, window);
	err = snapshot_window__survey(window, capture->evlist, NULL, 0);
	/* Even an empty one says since when the place was recorded. */
	if (!window->extent.records)
		window->extent = (struct snapshot_extent){ now, .last = now };
	window->open = is_small(capture, window, now);
	err = err ?: snapshot_window__store(window, !window->open);
	if (err)
		return err;

	mutex_lock(&capture->lock);
	joined = snapshot_kept__last(&capture->kept, window->ring_id);
	if (joined && joined->serial == window->serial)
		snapshot_kept__drop(&capture->kept, joined);
	snapshot_kept__add(&capture->kept, window);
	ring->spilled = window->end;
	ring->spilled_time = window->extent.last;
	mutex_unlock(&capture->lock);
	return 0;
}

/* A kept window hides all older records of its ring, which a frozen window may have. */
static int unless_frozen(struct snapshot_capture *capture)
{
	return capture->backend.ops->frozen(&capture->backend, /*wait=*/false) ? -EBUSY : 0;
}

int snapshot_spill__ring(struct snapshot_capture *capture, struct snapshot_spill_stacks *stacks,
			 struct snapshot_ring *ring)
{
	const u64 now = snapshot_clock__now(capture->clock);
	const unsigned int with_stacks = stacks ? stacks->groups : 0;
	LIST_HEAD(windows);
	struct snapshot_copy copy = {
		.evlist = capture->evlist,
		.groups = capture->groups,
		.nr_groups = capture->nr_groups,
		.limit = UINT64_MAX,
		.spill_lock = &capture->lock,
		.windows = &windows,
	};
	unsigned int groups;
	int err = 0;

	mutex_lock(&capture->lock);
	groups = choose_rings(capture, ring, with_stacks, now);
	if (groups)
		err = unless_frozen(capture) ?: snapshot_copy__live(&capture->writers, &copy) ?:
		      unless_frozen(capture);
	mutex_unlock(&capture->lock);

	if (!err && (groups & with_stacks))
		err = snapshot_spill_stacks__unwind(stacks, &windows, now);
	while (!err && !list_empty(&windows))
		err = keep(capture, list_first_entry(&windows, struct snapshot_window, node), now);
	snapshot_windows__delete(&windows);

	if (groups && capture->spill) {
		mutex_lock(&capture->lock);
		snapshot_capture__expire(capture);
		mutex_unlock(&capture->lock);
	}
	return err;
}

void snapshot_spill__due(struct snapshot_capture *capture, struct snapshot_spill_stacks *stacks)
{
	snapshot_spill__ring(capture, stacks, NULL);
}
