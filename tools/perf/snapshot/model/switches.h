/* SPDX-License-Identifier: GPL-2.0 */
/* Following threads through their context switches, in order of time. */
#ifndef __PERF_SNAPSHOT_MODEL_SWITCHES_H
#define __PERF_SNAPSHOT_MODEL_SWITCHES_H

#include "snapshot/model/model.h"

/* What is carried from one to the next. */
struct model_switches {
	/* Gets each thread's switched intervals, each CPU's switches, and the holes. */
	struct model *model;
	u64 nr;			/* how many there have been */
	u64 nr_unexpected;	/* of those, from another thread than the CPU was last given to */
};

/* Find or add a CPU. Returns NULL for -1. */
struct model_cpu *model_switches__cpu(struct model_switches *switches, int cpu);

/*
 * A sched_switch. Either thread is NULL if it is the idle task. @own is the sample of @prev, or
 * 0.
 */
void model_switches__switch(struct model_switches *switches, u64 time, int cpu,
			    struct model_thread *prev, enum snapshot_task_state state, u32 own,
			    struct model_thread *next);

/* A waking of @thread. @waker is the sample of what does it, or 0. */
void model_switches__wake(struct model_switches *switches, u64 time, struct model_thread *thread,
			  u32 waker);

/* A PERF_RECORD_SWITCH of either kind, with the @misc of its header. */
void model_switches__record(struct model_switches *switches, u64 time, int cpu,
			    struct model_thread *thread, u16 misc);

/* A PERF_RECORD_LOST. */
void model_switches__lost(struct model_switches *switches, u64 time, int cpu);

/* End each thread's last interval, and list the holes. */
void model_switches__finish(struct model_switches *switches);

#endif /* __PERF_SNAPSHOT_MODEL_SWITCHES_H */
