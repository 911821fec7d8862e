// SPDX-License-Identifier: GPL-2.0
/* Moving records from a ring to ordinary memory, compressed. */
#include <errno.h>

#include "snapshot/ring/compress.h"
#include "snapshot/events/sampled-tasks.h"
#include "snapshot/capture/spill.h"

int snapshot_spill__ring(struct snapshot_capture *capture, struct snapshot_ring *ring)
{
	struct snapshot_window *window = NULL;
	LIST_HEAD(windows);
	struct snapshot_copy copy = {
		.evlist = capture->evlist,
		.groups = capture->groups,
		.nr_groups = capture->nr_groups,
		.limit = UINT64_MAX,
		.only = ring,
		.windows = &windows,
	};
	int err;

	/* A kept window hides all older records of its ring, which a frozen window may have. */
	mutex_lock(&capture->lock);
	ring->taken = ring->spilled;
	if (capture->backend.ops->frozen(&capture->backend, /*wait=*/false))
		err = -EBUSY;
	else
		err = snapshot_copy__live(&capture->writers, &copy);
	mutex_unlock(&capture->lock);

	if (!err) {
		/* Compression runs without the lock, so that it holds up no snapshot. */
		window = list_first_entry(&windows, struct snapshot_window, node);
		err = snapshot_window__survey(window, capture->evlist, NULL) ?:
		      snapshot_window__compress(window);
	}
	if (!err) {
		/* Even an empty one says since when the place was recorded. */
		if (!window->len)
			window->extent = (struct snapshot_extent){ copy.time, .last = copy.time };
		mutex_lock(&capture->lock);
		ring->spilled = window->end;
		list_move_tail(&window->node, &capture->kept);
		capture->kept_bytes += snapshot_window__compressed_size(window);
		capture->kept_raw += window->len;
		if (capture->spill)
			snapshot_capture__expire(capture);
		mutex_unlock(&capture->lock);
	}
	snapshot_windows__delete(&windows);
	return err;
}

/* The ring wakes its reader at each quarter. */
void snapshot_spill__if_due(struct snapshot_capture *capture, struct snapshot_ring *ring)
{
	if (snapshot_capture__written(capture, ring) - ring->spilled >= ring->size / 5)
		snapshot_spill__ring(capture, ring);
}
