// SPDX-License-Identifier: GPL-2.0
/* What both capture back ends do to turn a ring into a window. */
#include <linux/kernel.h>

#include "snapshot/capture/copy.h"

u64 snapshot_copy__wanted(const struct snapshot_copy *copy, const struct snapshot_ring *ring,
			  u64 end)
{
	u64 most = min_t(u64, ring->size, copy->limit);

	return end > ring->taken ? min(end - ring->taken, most) : 0;
}

struct snapshot_window *snapshot_copy__add_window(struct snapshot_copy *copy,
						  struct snapshot_ring *ring, u64 end)
{
	u64 wanted = snapshot_copy__wanted(copy, ring, end);
	struct snapshot_window *window = snapshot_window__new(wanted, wanted ? ring->spare : NULL);

	if (!window)
		return NULL;

	window->place = ring->place;
	window->ring_id = ring->id;
	window->ring_size = ring->size;
	window->born = ring->born;
	window->end = end;
	window->after = ring->taken;
	if (wanted == copy->limit)
		window->unwanted = min_t(u64, end - ring->taken, ring->size) - wanted;
	list_add_tail(&window->node, copy->windows);
	return window;
}

void snapshot_copy__skip(struct snapshot_copy *copy, const struct list_head *windows)
{
	const struct snapshot_window *window;
	struct snapshot_rings *group;
	struct snapshot_ring *ring;

	snapshot_copy__for_each_ring(copy, group, ring)
		ring->taken = 0;
	list_for_each_entry(window, windows, node) {
		ring = snapshot_rings__find_by_id(&copy->groups[window->place.group],
						  window->ring_id);
		if (ring)
			ring->taken = max(ring->taken, window->end);
	}
}
