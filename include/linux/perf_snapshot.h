/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Snapshot sets: what a PMU driver or a tracer may have to call.
 */
#ifndef _LINUX_PERF_SNAPSHOT_H
#define _LINUX_PERF_SNAPSHOT_H

#include <linux/jump_label.h>
#include <uapi/linux/perf_snapshot.h>

struct perf_event;
struct trace_event_call;

#ifdef CONFIG_PERF_SNAPSHOT

/* On while any set has a trigger or an AUX member. */
DECLARE_STATIC_KEY_FALSE(perf_snapshot_key);

void __perf_snapshot_overflow(struct perf_event *event);

/*
 * Pull @event's triggers. Call after the sample is written, so that the window holds
 * it. perf_event_overflow() and perf_event_output() do so themselves.
 */
static __always_inline void perf_snapshot_overflow(struct perf_event *event)
{
	if (static_branch_unlikely(&perf_snapshot_key))
		__perf_snapshot_overflow(event);
}

#else

static inline void perf_snapshot_overflow(struct perf_event *event) { }

#endif /* CONFIG_PERF_SNAPSHOT */

#ifdef CONFIG_PERF_SNAPSHOT_DEADLINE
void perf_deadline_hit_dropped(struct trace_event_call *call);
#else
static inline void perf_deadline_hit_dropped(struct trace_event_call *call) { }
#endif

#endif /* _LINUX_PERF_SNAPSHOT_H */
