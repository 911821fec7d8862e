/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Following threads through their context switches, in order of time. The readers have one
 * thread.
 */
#ifndef __PERF_SNAPSHOT_WHY_SWITCHES_H
#define __PERF_SNAPSHOT_WHY_SWITCHES_H

#include "snapshot/why/model.h"

/**
 * struct snapshot_switches - What is carried from one to the next
 * @model: gets each life's switched stretches, each CPU's turns, and the holes
 * @nr: how many there have been
 * @nr_unexpected: of those, from another thread than the CPU was last given to
 */
struct snapshot_switches {
	struct snapshot_model *model;
	u64 nr, nr_unexpected;
};

/**
 * snapshot_switches__cpu() - find or add a CPU
 * @switches: the state
 * @cpu: its number, or -1
 *
 * Return: It, or NULL.
 */
struct snapshot_cpu *snapshot_switches__cpu(struct snapshot_switches *switches, int cpu);

/**
 * snapshot_switches__switch() - take a sched_switch
 * @switches: the state
 * @time: the sample's
 * @cpu: likewise
 * @prev: the thread that leaves, or NULL
 * @state: as the tracepoint has it
 * @own: the sighting of that thread, or 0
 * @next: the one that comes, or NULL
 */
void snapshot_switches__switch(struct snapshot_switches *switches, u64 time, int cpu,
			       struct snapshot_life *prev, u64 state, u32 own,
			       struct snapshot_life *next);

/**
 * snapshot_switches__wake() - take a waking
 * @switches: the state
 * @time: the sample's
 * @life: the thread that is woken
 * @waker: the sighting of what does it, or 0
 */
void snapshot_switches__wake(struct snapshot_switches *switches, u64 time,
			     struct snapshot_life *life, u32 waker);

/**
 * snapshot_switches__record() - take a PERF_RECORD_SWITCH, of either kind
 * @switches: the state
 * @time: the record's
 * @cpu: likewise
 * @life: its thread
 * @misc: of its header
 */
void snapshot_switches__record(struct snapshot_switches *switches, u64 time, int cpu,
			       struct snapshot_life *life, u16 misc);

/**
 * snapshot_switches__lost() - take a PERF_RECORD_LOST
 * @switches: the state
 * @time: the record's
 * @cpu: likewise
 */
void snapshot_switches__lost(struct snapshot_switches *switches, u64 time, int cpu);

/**
 * snapshot_switches__finish() - end each thread's last stretch, and list the holes
 * @switches: the state
 */
void snapshot_switches__finish(struct snapshot_switches *switches);

#endif /* __PERF_SNAPSHOT_WHY_SWITCHES_H */
