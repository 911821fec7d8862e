// SPDX-License-Identifier: GPL-2.0
/* Which of a window's records go into the file, and the account of the rest. */
#include <errno.h>

#include "snapshot/output/trim.h"

/* Why something between @from and @to must be cut, or 0. */
static enum snapshot_loss_kind why_cut(const struct snapshot *snapshot,
				       const struct snapshot_known *known, u64 from, u64 to)
{
	if (from < snapshot->from)
		return SNAPSHOT_LOSS_WINDOW;
	if (to > snapshot->until)
		return SNAPSHOT_LOSS_LATE;
	if (from < known->since)
		return SNAPSHOT_LOSS_HISTORY;

	for (unsigned int i = 0; i < known->nr_holes; i++) {
		if (to > known->holes[i].from && from < known->holes[i].to)
			return SNAPSHOT_LOSS_SIDEBAND;
	}
	return 0;
}

static struct snapshot_loss reported_loss(const union perf_event *event)
{
	if (event->header.type == PERF_RECORD_THROTTLE)
		return (struct snapshot_loss){ SNAPSHOT_LOSS_THROTTLE, .amount = 1 };

	return (struct snapshot_loss){
		SNAPSHOT_LOSS_KERNEL,
		.amount = event->header.type == PERF_RECORD_LOST ? event->lost.lost :
								   event->lost_samples.lost,
	};
}

static int sift(struct snapshot *snapshot, struct snapshot_window *window, struct evlist *evlist,
		const struct snapshot_known *known)
{
	char *in = window->data, *out = in, *end = in + window->len;
	size_t offset = snapshot_sample_start__offset(evlist);

	window->extent = (struct snapshot_extent){ };
	while (in < end) {
		union perf_event *event = (void *)in;
		struct snapshot_loss loss = { .amount = 1 };
		size_t size = event->header.size;
		struct snapshot_sample_start stamp = snapshot_record__quick_stamp(evlist, offset,
										  event);

		loss.kind = why_cut(snapshot, known, stamp.time, stamp.time);
		if (!loss.kind) {
			if (snapshot_record__is_loss(event))
				loss = reported_loss(event);
			snapshot_extent__add(&window->extent, stamp.time);
			memmove(out, in, size);
			out += size;
		}
		in += size;

		loss.cpu = window->place.cpu;
		loss.from = stamp.time;
		loss.to = stamp.time;
		if (loss.kind && snapshot_info__add_loss(&snapshot->info, &loss))
			return -ENOMEM;
	}
	window->len = out - window->data;
	return 0;
}

/* Enter what was once in the ring, but is not in the window. */
static int add_missing(struct snapshot *snapshot, const struct snapshot_window *window,
		       const struct snapshot_span *span)
{
	struct snapshot_loss share = {
		SNAPSHOT_LOSS_SHARE, window->place.cpu, .amount = window->unwanted,
	};
	struct snapshot_loss loss = {
		SNAPSHOT_LOSS_OVERRUN, window->place.cpu, .amount = window->overrun,
	};
	u64 begin = window->end - window->len;

	/* Bytes missing from the middle, not from the old end, make a hole. */
	if (span->ring_size) {
		loss.kind = SNAPSHOT_LOSS_GAP;
		loss.from = span->last;
		loss.to = window->extent.first ?: snapshot->info.head.end;
		loss.amount = begin > window->after ? begin - window->after : 0;
	}
	return snapshot_info__add_loss(&snapshot->info, &share) ?:
	       snapshot_info__add_loss(&snapshot->info, &loss);
}

int snapshot__trim(struct snapshot *snapshot, struct snapshot_window *window,
		   struct evlist *evlist, const struct snapshot_known *known)
{
	struct snapshot_span *span = snapshot_info__findnew_span(&snapshot->info, &window->place);
	const struct snapshot_extent *extent = &window->extent;
	u64 since = window->born;

	if (!span || add_missing(snapshot, window, span))
		return -ENOMEM;

	/* A ring that never wrapped has all since it was made, however little. */
	if (window->end > window->len)
		since = extent->records ? extent->first : snapshot->info.head.end;
	if (why_cut(snapshot, known, extent->first, extent->first) == SNAPSHOT_LOSS_HISTORY &&
	    extent->records)
		since = known->since;

	if (extent->losses || why_cut(snapshot, known, extent->first, extent->last)) {
		int err = sift(snapshot, window, evlist, known);

		if (err)
			return err;
	}

	/* A place's first window is its oldest. Gaps after that are losses. */
	if (!span->ring_size || since == known->since)
		span->since = max(since, snapshot->from);
	span->ring_size = window->ring_size;
	if (extent->records) {
		span->first = span->records ? min(span->first, extent->first) : extent->first;
		span->last = max(span->last, extent->last);
		span->records += extent->records;
		span->bytes += window->len;
	}
	return 0;
}
