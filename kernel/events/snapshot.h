/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Snapshot sets: the hooks that the perf core calls.
 */
#ifndef _KERNEL_EVENTS_SNAPSHOT_H
#define _KERNEL_EVENTS_SNAPSHOT_H

#include <linux/perf_event.h>
#include <linux/perf_snapshot.h>

extern int sysctl_perf_event_mlock;

struct seq_file;

long perf_snapshot_create(unsigned long flags);
void perf_event_show_fdinfo(struct seq_file *m, struct file *file);

#ifdef CONFIG_PERF_SNAPSHOT

void perf_snapshot_event_release(struct perf_event *event);
void perf_event_drain_ring(struct perf_event *event);

/*
 * Large PEBS keeps samples back until it is read, or its task is scheduled out. Users
 * of the LBR have that callback too, but never are large with a frequency or a chain.
 */
static inline bool perf_event_is_batched(const struct perf_event *event)
{
	return event->attr.precise_ip && (event->attach_state & PERF_ATTACH_SCHED_CB) &&
	       !event->attr.freq && !(event->attr.sample_type & PERF_SAMPLE_CALLCHAIN);
}

/* Call between reserving space in a backward ring and storing to it. */
static __always_inline void perf_snapshot_reserved(void)
{
	smp_wmb(); /* E, matches F; see snapshot_window.c */
}

#else

static inline bool perf_event_is_batched(const struct perf_event *event) { return false; }
static inline void perf_snapshot_event_release(struct perf_event *event) { }
static inline void perf_snapshot_reserved(void) { }

#endif /* CONFIG_PERF_SNAPSHOT */

#ifdef CONFIG_PERF_SNAPSHOT_AUX

bool __perf_snapshot_aux_held(struct perf_event *event);
bool __perf_snapshot_aux_add(struct perf_event *event);
bool perf_snapshot_aux_frozen(struct perf_event *event);
void perf_event_restart_family(struct perf_event *event);
void perf_event_restart_frozen(void);

/* Whether a frozen set forbids @event's trace unit to start. */
static __always_inline bool perf_snapshot_aux_held(struct perf_event *event)
{
	return static_branch_unlikely(&perf_snapshot_key) && __perf_snapshot_aux_held(event);
}

/* pmu::add() has failed. If a hold was the reason, add @event all the same. */
static __always_inline bool perf_snapshot_aux_add(struct perf_event *event)
{
	return static_branch_unlikely(&perf_snapshot_key) && __perf_snapshot_aux_add(event);
}

#else

static inline bool perf_snapshot_aux_held(struct perf_event *event) { return false; }
static inline bool perf_snapshot_aux_add(struct perf_event *event) { return false; }

#endif /* CONFIG_PERF_SNAPSHOT_AUX */

#endif /* _KERNEL_EVENTS_SNAPSHOT_H */
