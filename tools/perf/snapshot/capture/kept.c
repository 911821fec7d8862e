// SPDX-License-Identifier: GPL-2.0
/* A kept window never changes, so snapshots share it. One that grows is replaced. */
#include <errno.h>

#include "snapshot/ring/compress.h"
#include "snapshot/capture/kept.h"

void snapshot_kept__add(struct snapshot_kept *kept, struct snapshot_window *window)
{
	list_move_tail(&window->node, &kept->windows);
	window->serial = ++kept->serial;
	kept->bytes += snapshot_window__compressed_size(window);
	kept->raw += window->len;
}

void snapshot_kept__drop(struct snapshot_kept *kept, struct snapshot_window *window)
{
	kept->bytes -= snapshot_window__compressed_size(window);
	kept->raw -= window->len;
	snapshot_window__delete(window);
}

struct snapshot_window *snapshot_kept__last(const struct snapshot_kept *kept, u64 ring_id)
{
	struct snapshot_window *window;

	list_for_each_entry_reverse(window, &kept->windows, node) {
		if (window->ring_id == ring_id)
			return window;
	}
	return NULL;
}

/*
 * Clear the way for @new among a snapshot's @windows. Returns false if they reach as far already.
 * A kept window begins where another does or ends, so only one from a ring itself is ever cut.
 */
static bool make_way(struct list_head *windows, struct snapshot_window *new)
{
	const u64 begin = snapshot_window__begin(new);
	struct snapshot_window *own, *earlier;

	list_for_each_entry_safe_reverse(own, earlier, windows, node) {
		if (own->ring_id != new->ring_id)
			continue;
		if (own->end >= new->end)
			return false;

		if (snapshot_window__begin(own) >= begin) {
			snapshot_window__delete(own);
		} else if (own->len) {
			if (own->end > begin)
				snapshot_window__keep_oldest(own,
							     begin - snapshot_window__begin(own));
			new->after = own->end;
			break;
		}
	}
	return true;
}

int snapshot_kept__share(const struct snapshot_kept *kept, struct list_head *windows, u64 *serial)
{
	const bool first = list_empty(windows);
	const struct snapshot_window *window;

	list_for_each_entry(window, &kept->windows, node) {
		struct snapshot_window *share;

		if (window->serial <= *serial)
			continue;

		share = snapshot_window__share(window);
		if (!share)
			return -ENOMEM;

		if (first || make_way(windows, share))
			list_add_tail(&share->node, windows);
		else
			snapshot_window__delete(share);
	}
	*serial = kept->serial;
	return 0;
}
