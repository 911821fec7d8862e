/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A probe's trap can wait for mmap_lock before it makes its sample. That time is our doing and
 * belongs to the call, so one more event tells where each thread last began such a wait. For the
 * trigger thread only, but for the first function.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_TRAPS_H
#define __PERF_SNAPSHOT_TRIGGER_TRAPS_H

#include "snapshot/base/id-map.h"

struct evlist;
struct perf_sample;
struct snapshot_trigger;

/* Add that event, if the kernel has one. */
void snapshot_traps__add_event(struct snapshot_trigger *trigger, struct evlist *evlist);

/* @traps is an id map. */
void snapshot_traps__sample(struct hashmap *traps, const struct perf_sample *sample);

/* Forget a thread's wait. Returns when that began if it was in the trap at @pc, and else 0. */
u64 snapshot_traps__take(struct hashmap *traps, u32 tid, u64 pc);

#endif /* __PERF_SNAPSHOT_TRIGGER_TRAPS_H */
