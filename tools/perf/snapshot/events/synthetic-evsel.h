/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Events that are in a file's header but are never opened. They describe the samples that
 * the recorder itself puts in a triggered snapshot: a BEGIN's, whose own event is in no
 * file, and the one with the victim's stack.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_SYNTHETIC_EVSEL_H
#define __PERF_SNAPSHOT_EVENTS_SYNTHETIC_EVSEL_H

#include "snapshot/events/configure.h"
#include "snapshot/events/stamp.h"

/* As much as fits in a sample, beside the rest. */
#define SNAPSHOT_VICTIM_COPY	(60 * 1024)

/* The start of a sample of the victim's event. */
struct snapshot_victim_sample {
	struct perf_event_header header;
	u64 id;
	struct snapshot_sample_start start;	/* its task and its time */
	u32 cpu;				/* the CPU that the task was last on */
	u32 reserved;				/* padding */
	u64 period;				/* 1 */
	u64 nr;					/* how many entries of the call chain follow */
};

/* True for a sample that the kernel took, whose registers and stack are yet to be unwound. */
static inline bool snapshot_victim_sample__has_copy(const struct snapshot_victim_sample *sample)
{
	return sample->header.size > sizeof(*sample) + sample->nr * sizeof(u64);
}

/*
 * Add the synthetic events to the open events, before another thread uses those. @victim names the
 * victim's event, if one is needed; with @copied, some of its samples will have a copy of the
 * stack.
 */
int snapshot_synthetic_evsels__add(struct snapshot_events *events, const char *victim, bool copied);

/* Add a twin of @tracepoint for samples made from others. Returns its id, or 0 without memory. */
u64 snapshot_synthetic_evsel__add_tracepoint(struct evlist *recorded, struct evsel *tracepoint);

#endif /* __PERF_SNAPSHOT_EVENTS_SYNTHETIC_EVSEL_H */
