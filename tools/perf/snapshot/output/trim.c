// SPDX-License-Identifier: GPL-2.0
/* Which of a window's records go into the file, and the account of the rest. */
#include <errno.h>
#include "util/branch.h"
#include "util/event.h"
#include "util/evlist.h"
#include "snapshot/ring/repair.h"
#include "snapshot/history/kernel-modules.h"

#include "snapshot/output/trim.h"

/* Why something between @from and @to must be cut, or 0. */
static enum snapshot_loss_kind why_cut(const struct snapshot *snapshot, u64 from, u64 to)
{
	if (from < snapshot->from)
		return SNAPSHOT_LOSS_WINDOW;
	return to > snapshot->until ? SNAPSHOT_LOSS_LATE : 0;
}

#define for_each_range(replay, range)						\
	for (range = (const void *)(replay)->reused.buf;			\
	     (const char *)range < (replay)->reused.buf + (replay)->reused.len; range++)

static bool has_reuse_after(const struct snapshot_replay *replay, u64 time)
{
	const struct snapshot_reused_range *range;

	for_each_range(replay, range) {
		if (time < range->until)
			return true;
	}
	return false;
}

static bool clear_if_reused(const struct snapshot_replay *replay, u64 time, u64 *address)
{
	const struct snapshot_reused_range *range;

	for_each_range(replay, range) {
		if (time < range->until && *address - range->start < range->size) {
			*address = 0;
			return true;
		}
	}
	return false;
}

/* Readers may take the modules from the running kernel, so no record can keep them from those. */
static bool clear_reused(const struct snapshot_replay *replay, struct evlist *evlist,
			 union perf_event *event, struct snapshot_sample_start *start)
{
	struct perf_sample sample;
	bool cleared = false;

	perf_sample__init(&sample, /*all=*/false);
	if (!evlist__parse_sample(evlist, event, &sample)) {
		struct branch_entry *branches = sample.branch_stack ?
						perf_sample__branch_entries(&sample) : NULL;

		cleared = clear_if_reused(replay, sample.time, &start->ip);
		for (u64 i = 0; sample.callchain && i < sample.callchain->nr; i++)
			cleared |= clear_if_reused(replay, sample.time, &sample.callchain->ips[i]);
		for (u64 i = 0; branches && i < sample.branch_stack->nr; i++) {
			cleared |= clear_if_reused(replay, sample.time, &branches[i].from);
			cleared |= clear_if_reused(replay, sample.time, &branches[i].to);
		}
	}
	perf_sample__exit(&sample);
	return cleared;
}

/* Why a sample will lack symbols, or 0. */
static enum snapshot_loss_kind why_unresolved(const struct snapshot_replay *replay,
					      struct evlist *evlist, union perf_event *event,
					      struct snapshot_sample_start *start)
{
	const struct snapshot_history_gap *gap =
		snapshot_unresolved__of_sample(&replay->unresolved, start->pid, start->tid,
					       start->time);
	bool cleared = has_reuse_after(replay, start->time) &&
		       clear_reused(replay, evlist, event, start);

	if (gap)
		return gap->folded ? SNAPSHOT_LOSS_FOLDED : SNAPSHOT_LOSS_NO_STATE;
	return cleared ? SNAPSHOT_LOSS_MODULE : 0;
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

/* A trace is not cut by time as finely as records are, and needs all of these. */
static bool is_switch(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_SWITCH ||
	       event->header.type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static int sift(struct snapshot *snapshot, struct snapshot_window *window, struct evlist *evlist,
		const struct snapshot_replay *replay)
{
	char *in = window->data, *out = in, *end = in + window->len;
	size_t offset = snapshot_sample_start__offset(evlist);

	window->extent = (struct snapshot_extent){ .disorder = window->extent.disorder };
	while (in < end) {
		union perf_event *event = (void *)in;
		struct snapshot_loss loss = { .amount = 1 };
		size_t size = event->header.size;
		struct snapshot_sample_start stamp = snapshot_record__quick_stamp(evlist, offset,
										  event);

		if (event->header.type == SNAPSHOT_RECORD_UNPARSED)
			loss = (struct snapshot_loss){ SNAPSHOT_LOSS_DAMAGE, .amount = size };
		else if (snapshot->forgot_ids && !evlist__event2evsel(evlist, event))
			loss.kind = SNAPSHOT_LOSS_RESTARTS;
		else if (list_empty(&snapshot->aux) || !is_switch(event))
			loss.kind = why_cut(snapshot, stamp.time, stamp.time);
		if (!loss.kind) {
			if (snapshot_record__is_loss(event))
				loss = reported_loss(event);
			else if (event->header.type == PERF_RECORD_SAMPLE)
				loss.kind =
					why_unresolved(replay, evlist, event, (void *)in + offset);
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

/* What the holes in a window's ring group are called, if the spill leaves some on purpose. */
static enum snapshot_loss_kind brief_loss(const struct snapshot *snapshot,
					  const struct snapshot_window *window)
{
	return snapshot->plan ? snapshot->plan->brief[window->place.group].loss : 0;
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
	const struct snapshot_loss damage = {
		SNAPSHOT_LOSS_DAMAGE, window->place.cpu, .amount = window->unparsed,
	};
	u64 begin = snapshot_window__begin(window) - window->unparsed;

	/* Bytes missing from the middle, not from the old end, make a hole. */
	if (span->ring_size) {
		loss.kind = SNAPSHOT_LOSS_GAP;
		loss.from = span->last;
		loss.to = window->extent.first ?: snapshot->info.head.end;
		loss.amount = begin > window->after ? begin - window->after : 0;
	}
	if (span->ring_size && loss.amount && brief_loss(snapshot, window)) {
		loss.kind = brief_loss(snapshot, window);
		loss.from = max(loss.from, snapshot->from);
		loss.amount = loss.to - min(loss.from, loss.to);
	}
	return snapshot_info__add_loss(&snapshot->info, &share) ?:
	       snapshot_info__add_loss(&snapshot->info, &damage) ?:
	       snapshot_info__add_loss(&snapshot->info, &loss);
}

int snapshot__trim(struct snapshot *snapshot, struct snapshot_window *window,
		   struct evlist *evlist, const struct snapshot_replay *replay)
{
	struct snapshot_span *span = snapshot_info__findnew_span(&snapshot->info, &window->place);
	const struct snapshot_extent *extent = &window->extent;
	u64 since = window->born;

	if (!span || add_missing(snapshot, window, span))
		return -ENOMEM;

	/* A ring that never wrapped has all since it was made, however little. */
	if (snapshot_window__begin(window))
		since = window->since ?: extent->records ? extent->first : snapshot->info.head.end;

	if (snapshot->forgot_ids || extent->losses ||
	    why_cut(snapshot, extent->first, extent->last) ||
	    replay->unresolved.list.len || replay->unresolved.moved ||
	    has_reuse_after(replay, extent->first)) {
		int err = sift(snapshot, window, evlist, replay);

		if (err)
			return err;
	}

	/* A place's first window is its oldest. Gaps after that are losses. */
	if (!span->ring_size)
		span->since = max(since, snapshot->from);
	span->ring_size = window->ring_size;
	span->brief = !!brief_loss(snapshot, window);
	if (extent->records) {
		span->first = span->records ? min(span->first, extent->first) : extent->first;
		span->last = max(span->last, extent->last);
		span->records += extent->records;
		span->bytes += window->len;
	}
	return 0;
}
