/* SPDX-License-Identifier: GPL-2.0 */
/* The one decoder of sched_switch, sched_waking and their like, for all who read a file. */
#ifndef __PERF_SNAPSHOT_EVENTS_SCHED_H
#define __PERF_SNAPSHOT_EVENTS_SCHED_H

#include "snapshot/events/field.h"

enum snapshot_task_state {
	SNAPSHOT_STATE_SLEEPING,
	SNAPSHOT_STATE_BLOCKED,
	SNAPSHOT_STATE_STOPPED,
	SNAPSHOT_STATE_PARKED,		/* a kernel thread has no work */
	SNAPSHOT_STATE_DEAD,
	SNAPSHOT_STATE_RUNNABLE,
	SNAPSHOT_STATE_RUNNING,
};

/* The word that users see. It is NULL for a task that is dead. */
const char *snapshot_task_state__name(enum snapshot_task_state state);

enum snapshot_sched_kind {
	SNAPSHOT_SCHED_NONE,
	SNAPSHOT_SCHED_SWITCH,
	SNAPSHOT_SCHED_WAKING,
	SNAPSHOT_SCHED_WAKEUP, /* may come from an interrupt that the real waker has sent */
	SNAPSHOT_SCHED_WAKEUP_NEW,
};

/* Where one event has its fields. */
struct snapshot_sched_format {
	enum snapshot_sched_kind kind;
	struct snapshot_fields fields;
};

/* What one sample says. Tids are those of the first pid namespace. */
struct snapshot_sched_sample {
	u32 prev;			/* the thread that leaves its CPU at a switch */
	u32 next;			/* the thread that gets the CPU, or that is woken */
	enum snapshot_task_state state;	/* in which @prev leaves */
	bool prev_is_niced;
	bool in_hardirq;		/* a waking comes from a hard interrupt */
	bool in_softirq;		/* a waking comes from a soft interrupt */
};

/* The result has no kind unless @evsel is such a tracepoint, with the fields that are needed. */
struct snapshot_sched_format snapshot_sched_format__of(struct evsel *evsel);

struct snapshot_sched_sample snapshot_sched_format__read(const struct snapshot_sched_format *format,
							 const struct perf_sample *sample);

#endif /* __PERF_SNAPSHOT_EVENTS_SCHED_H */
