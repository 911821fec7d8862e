// SPDX-License-Identifier: GPL-2.0
/* A file may be of any kernel, so the fields are found by name. Their bits are stable. */
#include <linux/kernel.h>

#include "util/evsel.h"
#include "snapshot/events/sched.h"

/* Bits of sched_switch's prev_state. A task that was preempted has none of them. */
#define STATE_BLOCKED	0x02
#define STATE_STOPPED	0x0c
#define STATE_DEAD	0x30
#define STATE_PARKED	0xc0
#define STATE_ANY	0xff

/* Bits of common_flags. An NMI counts as a hard interrupt. */
#define FLAG_HARDIRQ	0x48
#define FLAG_SOFTIRQ	0x10

/* The priority of a task whose nice value is 0. Higher numbers come later. */
#define DEFAULT_PRIO	120

static const struct {
	const char *name, *fields[4];
} tracepoints[] = {
	[SNAPSHOT_SCHED_SWITCH] = {
		"sched:sched_switch", { "next_pid", "prev_state", "prev_pid", "prev_prio" }
	},
	[SNAPSHOT_SCHED_WAKING] = { "sched:sched_waking", { "pid", "common_flags" } },
	[SNAPSHOT_SCHED_WAKEUP] = { "sched:sched_wakeup", { "pid", "common_flags" } },
	[SNAPSHOT_SCHED_WAKEUP_NEW] = { "sched:sched_wakeup_new", { "pid", "common_flags" } },
};

const char *snapshot_task_state__name(enum snapshot_task_state state)
{
	static const char *const names[] = {
		[SNAPSHOT_STATE_RUNNING]	= "running",
		[SNAPSHOT_STATE_RUNNABLE]	= "runnable",
		[SNAPSHOT_STATE_SLEEPING]	= "sleeping",
		[SNAPSHOT_STATE_BLOCKED]	= "blocked",
		[SNAPSHOT_STATE_STOPPED]	= "stopped",
		[SNAPSHOT_STATE_PARKED]		= "sleeping",
		[SNAPSHOT_STATE_DEAD]		= NULL,
	};

	return names[state];
}

struct snapshot_sched_format snapshot_sched_format__of(struct evsel *evsel)
{
	struct snapshot_sched_format format = { .kind = ARRAY_SIZE(tracepoints) - 1 };

	while (format.kind && !evsel__name_is(evsel, tracepoints[format.kind].name))
		format.kind--;
	if (!snapshot_fields__add_all(&format.fields, evsel, tracepoints[format.kind].fields, 4))
		format.kind = SNAPSHOT_SCHED_NONE;
	return format;
}

static enum snapshot_task_state state_of(u64 bits)
{
	if (bits & STATE_DEAD)
		return SNAPSHOT_STATE_DEAD;
	if (bits & STATE_STOPPED)
		return SNAPSHOT_STATE_STOPPED;
	if (bits & STATE_PARKED)
		return SNAPSHOT_STATE_PARKED;
	if (bits & STATE_BLOCKED)
		return SNAPSHOT_STATE_BLOCKED;
	return bits & STATE_ANY ? SNAPSHOT_STATE_SLEEPING : SNAPSHOT_STATE_RUNNABLE;
}

struct snapshot_sched_sample snapshot_sched_format__read(const struct snapshot_sched_format *format,
							 const struct perf_sample *sample)
{
	const struct snapshot_field *fields = format->fields.list;
	struct snapshot_sched_sample result = { .next = snapshot_field__number(fields, sample) };
	const u64 bits = snapshot_field__number(&fields[1], sample);

	if (format->kind == SNAPSHOT_SCHED_SWITCH) {
		result.prev = snapshot_field__number(&fields[2], sample);
		result.state = state_of(bits);
		result.prev_is_niced = (s64)snapshot_field__number(&fields[3], sample) >
				       DEFAULT_PRIO;
	} else {
		result.in_hardirq = bits & FLAG_HARDIRQ;
		result.in_softirq = bits & FLAG_SOFTIRQ;
	}
	return result;
}
