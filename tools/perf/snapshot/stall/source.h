/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A source is one kind of evidence that --snapshot-stalls records: its events, the size of their
 * rings, a limit on their rate, and what it adds to a snapshot. Each is one file in sources/, and
 * one line in the table of stalls.c.
 */
#ifndef __PERF_SNAPSHOT_STALL_SOURCE_H
#define __PERF_SNAPSHOT_STALL_SOURCE_H

#include "snapshot/events/configure.h"
#include "snapshot/capture/capture.h"
#include "snapshot/stall/wait-filter.h"

/* What the kernel and the privileges allow. An event is added if all that it needs is there. */
#define SNAPSHOT_CAN_TRACE	BIT(0)	/* tracepoints, on all CPUs */
#define SNAPSHOT_CAN_NAME	BIT(1)	/* and their pids are ours */
#define SNAPSHOT_CAN_UNWIND	BIT(2)
#define SNAPSHOT_HAS_BPF	BIT(3)	/* as the wait filter */
#define SNAPSHOT_HAS_PMU	BIT(4)	/* likewise */
#define SNAPSHOT_CAN_PACK	BIT(5)	/* the PMU can stand in for the scheduler's tracepoints */
#define SNAPSHOT_HAS_CGROUPS	BIT(6)	/* samples can have their cgroups, and these do */
#define SNAPSHOT_SEES_SOCKETS	BIT(7)	/* that BPF program is loaded */
#define SNAPSHOT_SPILLS		BIT(8)	/* there is a spill */

/* Whole stacks fill even this in seconds. */
#define SNAPSHOT_STACKS_RING	(8 << 20)

/* More than this of one kind of event would take more of a spill than all the stacks. */
#define SNAPSHOT_SPILLED_EVENTS	(32 << 10)

/* One event of a source. */
struct snapshot_source_event {
	const char *name;	/* as -e takes it */
	const char *filter;	/* as --filter takes it, or NULL */
	const char *function;	/* or the kernel function that its field of that name must be */
	enum snapshot_role role;	/* how it is sampled */
	unsigned int period;	/* one in so many of its hits is sampled, or with 0 each */
	unsigned int needs;	/* the bits above that must be set */
	unsigned int unless;	/* and those that must not */
	/*
	 * For each CPU, in a ring group of its own so that no flood of others pushes it out; or 0
	 * to share that of the event before.
	 */
	u64 ring_size;
	/* Completes "why will not know ...", for when the kernel lacks it. */
	const char *gives;
};

/* What every source may use. The first three are set before its events are added. */
struct snapshot_source_context {
	unsigned int abilities;
	bool host_pids;
	struct snapshot_wait_filter *filter;
	struct snapshot_events *events;
	struct snapshot_capture *capture;
	const struct snapshot_unwinder *unwinder;
};

/**
 * struct snapshot_source - One source. All members are optional, and errors are negative errnos
 * @name: by which PERF_SNAPSHOT_WITHOUT leaves it out, if why can do without it
 * @events: ends with one that has no name
 * @bytes_per_second: its events are switched off while one CPU writes more than this
 * @beside_filter: the BPF program is on the same tracepoints. One with two users, even if one is
 *	disabled, calls each indirectly, which nearly doubles the filter's cost. So they are closed.
 * @loss: what the snapshots call such a time
 * @spilled_per_second: the spill takes no more than this of one CPU's, if there is that limit
 * @prepare: is called before any event is added, and returns the abilities that it adds
 * @connect: is given the descriptor of one of its events on one CPU
 * @start: is called by the main thread once the events are open
 * @tick: and then a few times a second
 * @fired: is given a snapshot as its trigger fires, by the trigger thread. It must not wait.
 * @at_capture: adds to a snapshot just before the last copy of the rings. It must not wait.
 * @describe: adds to a snapshot in the writer, which can wait a moment
 * @stop: is called once nothing else will be, even if @start was not
 */
struct snapshot_source {
	const char *name;
	const struct snapshot_source_event *events;
	u64 bytes_per_second;
	bool beside_filter;
	enum snapshot_loss_kind loss;
	u64 spilled_per_second;
	unsigned int (*prepare)(const struct snapshot_source_context *context);
	int (*connect)(const struct evsel *evsel, int cpu, int fd);
	int (*start)(const struct snapshot_source_context *context);
	void (*tick)(void);
	void (*fired)(const struct snapshot_source_context *context, struct snapshot *snapshot);
	int (*at_capture)(const struct snapshot_source_context *context, struct snapshot *snapshot);
	int (*describe)(struct snapshot *snapshot);
	void (*stop)(void);
};

extern const struct snapshot_source snapshot_source_block, snapshot_source_clock,
	snapshot_source_counters, snapshot_source_file_locks, snapshot_source_quotas,
	snapshot_source_reclaim, snapshot_source_retransmits, snapshot_source_signals,
	snapshot_source_sockets, snapshot_source_switches, snapshot_source_tasks,
	snapshot_source_waits;

#endif /* __PERF_SNAPSHOT_STALL_SOURCE_H */
