/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The patched kernel writes a context switch or a waking in 48 bytes. In a file each is a
 * sample of the scheduler's own tracepoint, so that any perf reads it. The main thread finds
 * the formats, and then any may unpack.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_PACKED_SWITCHES_H
#define __PERF_SNAPSHOT_EVENTS_PACKED_SWITCHES_H

#include "snapshot/events/field.h"
#include "snapshot/events/stamp.h"

/* An unpacked sample is no larger than this many packed ones. */
#define SNAPSHOT_UNPACKED_RATIO	3

/* The kernel's sample. */
struct snapshot_packed_switch {
	struct perf_event_header header;
	u64 id;
	/* The task that leaves, or the waker; and the time. */
	struct snapshot_sample_start start;
	u64 fields;	/* the rest, as PERF_SWITCH_TID and those after it say */
};

/* The format of sched_switch or of sched_waking. */
struct snapshot_switch_format {
	u64 id;				/* of its synthetic event */
	u64 type;			/* the tracepoint's id */
	size_t raw_size;		/* of its samples */
	struct snapshot_fields common;	/* the type, the flags and the pid */
	/* The name, the pid and the priority of the task that comes or is woken. */
	struct snapshot_fields other;
	/* Of a switch: those of the task that leaves, and its state. Of a waking: the CPU. */
	struct snapshot_fields rest;
};

struct snapshot_switch_formats {
	struct snapshot_switch_format of[2];	/* a switch, and a waking */
	unsigned int group;	/* the ring group that has only packed samples, or 0 */
};

/*
 * Read the tracepoints' formats, and add their synthetic events to @recorded. With NULL, only see
 * that it can be done.
 */
int snapshot_switch_formats__find(struct snapshot_switch_formats *formats, struct evlist *recorded);

/* The tid of the task that gets the CPU, or is woken. */
u32 snapshot_packed_switch__other(const struct snapshot_packed_switch *packed);

/*
 * Make the tracepoint's sample in @out, and return its size. @own and @other are the two tasks'
 * names, in 16 bytes each.
 */
size_t snapshot_packed_switch__unpack(const struct snapshot_packed_switch *packed,
				      const struct snapshot_switch_formats *formats, int cpu,
				      const char *own, const char *other,
				      struct snapshot_raw_sample *out);

#endif /* __PERF_SNAPSHOT_EVENTS_PACKED_SWITCHES_H */
