// SPDX-License-Identifier: GPL-2.0
/*
 * A decoder gives a CPU's trace to the thread of the last context switch before it. Where
 * that record is not in the file it would take an older one, and name the wrong thread
 * without a word. So such trace is cut, at a sync point.
 */
#include <string.h>
#include <linux/bits.h>

#include "util/intel-pt-decoder/intel-pt-pkt-decoder.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/output/trace-cut.h"

/* A packet has this many bits of the TSC, and the record's reference has the rest. */
#define TSC_BITS	56

static struct perf_record_auxtrace *record_of(const struct snapshot_window *window)
{
	return (struct perf_record_auxtrace *)window->data;
}

/* The time of the sync point at @at, or 0 if it has none. */
static u64 sync_time(struct snapshot *snapshot, const u8 *at, const u8 *end, u64 reference)
{
	enum intel_pt_pkt_ctx context = INTEL_PT_NO_CTX;
	struct intel_pt_pkt packet;
	int len;

	for (; at < end; at += len) {
		len = intel_pt_get_packet(at, end - at, &packet, &context);
		if (len <= 0 || packet.type == INTEL_PT_PSBEND)
			break;
		if (packet.type != INTEL_PT_TSC)
			continue;

		reference -= (reference - packet.payload) & GENMASK_ULL(TSC_BITS - 1, 0);
		return tsc_to_perf_time(reference, &snapshot->tsc);
	}
	return 0;
}

/* The offset of the first sync point that is later than *@time, which it sets; or the size. */
static size_t sync_after(struct snapshot *snapshot, const struct perf_record_auxtrace *record,
			 u64 *time)
{
	const u8 *start = (const u8 *)(record + 1), *end = start + record->size, *at = start;

	while ((at = memmem(at, end - at, INTEL_PT_PSB_STR, INTEL_PT_PSB_LEN))) {
		u64 own = sync_time(snapshot, at, end, record->reference);

		if (own > *time) {
			*time = own;
			return at - start;
		}
		at += INTEL_PT_PSB_LEN;
	}
	return record->size;
}

/* The offset up to which the trace is known to be no later than @time. */
static size_t sync_before(struct snapshot *snapshot, const struct perf_record_auxtrace *record,
			  u64 time)
{
	const u8 *start = (const u8 *)(record + 1), *end = start + record->size, *at = start;
	size_t last = 0;

	for (; (at = memmem(at, end - at, INTEL_PT_PSB_STR, INTEL_PT_PSB_LEN));
	     at += INTEL_PT_PSB_LEN) {
		u64 own = sync_time(snapshot, at, end, record->reference);

		if (own > time)
			break;
		if (own || time == UINT64_MAX)
			last = at - start;
	}
	return last;
}

static int keep_part(struct snapshot *snapshot, struct snapshot_window *window, size_t from,
		     size_t to, enum snapshot_loss_kind why)
{
	struct perf_record_auxtrace *record = record_of(window);
	const size_t len = to - from;
	const struct snapshot_loss loss = { why, window->place.cpu, .amount = record->size - len };
	char *trace = (char *)(record + 1);

	record->offset += from;
	record->size = round_up(len, sizeof(u64));
	memmove(trace, trace + from, len);
	memset(trace + len, 0, record->size - len);
	window->len = sizeof(*record) + record->size;
	return snapshot_info__add_loss(&snapshot->info, &loss);
}

/* From when on the file has every switch of @trace's CPU; 0 if it has all. */
static u64 switches_since(const struct snapshot *snapshot, const struct snapshot_window *trace,
			  int group, u64 started)
{
	const struct snapshot_place place = snapshot_place(group, trace->place.cpu, -1);
	const struct snapshot_window *window;
	bool first = true, resized = false;
	u64 since = 0;

	list_for_each_entry(window, &snapshot->windows, node) {
		const u64 oldest = window->extent.records ? window->extent.first : UINT64_MAX;

		if (!snapshot_place__equal(&window->place, &place))
			continue;

		if (window->end - window->len > (first ? 0 : window->after) &&
		    (first || oldest <= trace->extent.last))
			since = oldest;

		/* The switches of the ring that this one has replaced are gone. */
		resized |= first && window->born > started;
		if (resized && window->extent.records) {
			since = max(since, oldest);
			resized = false;
		}
		first = false;
	}
	return since;
}

/* Up to when the file has every switch of @trace's CPU, if -S<size> has cut the newest. */
static u64 switches_until(const struct snapshot *snapshot, const struct snapshot_window *trace,
			  int group)
{
	const struct snapshot_place place = snapshot_place(group, trace->place.cpu, -1);
	const struct snapshot_window *window;
	u64 last = 0;

	list_for_each_entry(window, &snapshot->windows, node) {
		if (!snapshot_place__equal(&window->place, &place))
			continue;

		if (window->extent.records)
			last = window->extent.last;
		if (window->aftermath && window->unwanted)
			return last;
	}
	return UINT64_MAX;
}

/* -S<size> may have ended an aftermath within a packet, or its switches @until before its end. */
static int cut_to_size(struct snapshot *snapshot, struct snapshot_window *window, u64 until)
{
	const struct snapshot_loss loss = {
		SNAPSHOT_LOSS_SHARE, window->place.cpu, .amount = window->unwanted,
	};

	if (!window->unwanted && until == UINT64_MAX)
		return 0;

	return snapshot_info__add_loss(&snapshot->info, &loss) ?:
	       keep_part(snapshot, window, 0, sync_before(snapshot, record_of(window), until),
			 SNAPSHOT_LOSS_SHARE);
}

/* What follows a trigger is as new as its copy, and the recorder may have been late with that. */
static int cut_aftermath(struct snapshot *snapshot, struct snapshot_window *window)
{
	const struct perf_record_auxtrace *record = record_of(window);
	struct snapshot_loss gap = {
		SNAPSHOT_LOSS_TRACE_GAP, window->place.cpu, .from = snapshot->info.head.time,
	};
	u64 until = snapshot->until;
	size_t first = sync_after(snapshot, record, &gap.to);
	size_t late = sync_after(snapshot, record, &until);

	gap.to = min(gap.to, snapshot->until);
	if (record->offset > window->after && gap.to > gap.from)
		gap.amount = gap.to - gap.from;
	return snapshot_info__add_loss(&snapshot->info, &gap) ?:
	       keep_part(snapshot, window, 0, late == first && gap.to ? 0 : late,
			 SNAPSHOT_LOSS_TRACE_LATE);
}

int snapshot__cut_trace(struct snapshot *snapshot, struct evlist *evlist, u64 started)
{
	const int group = snapshot_evlist__switches_group(evlist);
	struct snapshot_window *window, *next;
	int err = 0;

	/* Without the conversion, a sync point cannot be compared with the records' times. */
	if (!snapshot->tsc.cap_user_time_zero)
		return 0;

	list_for_each_entry_safe(window, next, &snapshot->aux, node) {
		const bool shared = window->place.cpu >= 0;
		u64 since = shared ? switches_since(snapshot, window, group, started) : 0;
		u64 until = shared ? switches_until(snapshot, window, group) : UINT64_MAX;
		const struct perf_record_auxtrace *record = record_of(window);

		if (!err && window->aftermath)
			err = cut_to_size(snapshot, window, until) ?:
			      cut_aftermath(snapshot, window);

		/* What is before the first sync point cannot be decoded, and is no loss. */
		if (!err && since) {
			u64 any = 0;
			size_t from = sync_after(snapshot, record, &since);

			if (from > sync_after(snapshot, record, &any))
				err = keep_part(snapshot, window, from, record->size,
						SNAPSHOT_LOSS_OWNERLESS);
		}
		if (!record->size)
			snapshot_window__delete(window);
	}
	return err;
}
