// SPDX-License-Identifier: GPL-2.0
/* What the scheduler's tracepoints say about threads. */
#include <linux/string.h>

#include "util/evsel.h"
#include "util/sample.h"
#include "snapshot/analyze/sched-state.h"
#include "snapshot/analyze/tracepoint.h"

/* Bits of sched_switch's prev_state. A task that was preempted has none of them. */
#define STATE_UNINTERRUPTIBLE	0x02
#define STATE_STOPPED		0x0c
#define STATE_DEAD		0x30
#define STATE_ANY		0xff

/* Of common_flags */
#define FLAGS_OFFSET		2
#define IN_INTERRUPT		0x58

static const char *state_name(u64 state)
{
	if (!(state & STATE_ANY))
		return "runnable";
	if (state & STATE_DEAD)
		return NULL;
	if (state & STATE_STOPPED)
		return "stopped";
	return state & STATE_UNINTERRUPTIBLE ? "blocked" : "sleeping";
}

/*
 * A tracepoint's pids are those of the first pid namespace, and a sample's those
 * of the recorder's. They are taken to be the same only while they look it.
 */
struct snapshot_sched_change snapshot_sched_state__read(struct snapshot_sched_state *sched,
							struct evsel *evsel,
							const struct perf_sample *sample)
{
	struct snapshot_sched_change change = { .runs = -1, .woken = -1 };
	u64 prev, next, state;

	if (evsel == sched->sched_switch &&
	    snapshot_tracepoint__get(evsel, sample, "prev_pid", &prev) &&
	    snapshot_tracepoint__get(evsel, sample, "next_pid", &next) &&
	    snapshot_tracepoint__get(evsel, sample, "prev_state", &state)) {
		change.stops = true;
		change.state = state_name(state);
		if (sample->tid != (u32)-1)
			sched->other_pids = prev != sample->tid;
		if (!sched->other_pids)
			change.runs = next;
	} else if (!sched->other_pids && strstarts(evsel__name(evsel), "sched:sched_wak") &&
		   snapshot_tracepoint__get(evsel, sample, "pid", &next)) {
		change.woken = next;
		change.by_thread = evsel__name_is(evsel, "sched:sched_waking") &&
				   !(((const u8 *)sample->raw_data)[FLAGS_OFFSET] & IN_INTERRUPT);
	}
	return change;
}
