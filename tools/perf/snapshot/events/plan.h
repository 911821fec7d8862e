/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the recorder's memory is to be divided. The options begin it, and the parts add to it as
 * they are set up. The main thread has finished it before any ring is mapped.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_PLAN_H
#define __PERF_SNAPSHOT_EVENTS_PLAN_H

#include <assert.h>
#include <linux/bits.h>

#include "snapshot/base/settings.h"

/* With the default, one for stacks, a trace's switches, the log, and those of --snapshot-stalls. */
#define SNAPSHOT_RING_GROUPS_MAX	(SNAPSHOT_RING_OPTIONS_MAX + 17)

/* A ring group that a spill takes only so much of. Snapshots hold less time of it. */
struct snapshot_brief_group {
	unsigned int loss;	/* an enum snapshot_loss_kind for the rest; 0 for other groups */
	u64 bytes_per_second;	/* of each ring */
};

/* A ring group is one ring on each CPU, which some events share. */
struct snapshot_plan {
	/* For each group. Group 0 is the default, and those of --snapshot-ring come next. */
	u64 ring_sizes[SNAPSHOT_RING_GROUPS_MAX];
	unsigned int nr_groups;
	/* Has a bit for each group whose size is ours to choose, except the default group. */
	unsigned int own_groups;
	/* Has a bit for each group that is large because it holds copies of stacks. */
	unsigned int stack_groups;
	/* Has a bit for each group whose samples only lend their stacks to others. */
	unsigned int twin_groups;
	struct snapshot_brief_group brief[SNAPSHOT_RING_GROUPS_MAX];
	u64 set_aside;				/* the bytes for what has no ring */
};

static inline void snapshot_plan__init(struct snapshot_plan *plan,
				       const struct snapshot_options *options)
{
	*plan = (struct snapshot_plan){ .nr_groups = 1 };
	for (unsigned int i = 0; i < options->nr_ring_sizes; i++)
		plan->ring_sizes[plan->nr_groups++] = options->ring_sizes[i];
}

/* Returns the new group's number. Its rings are made smaller if memory is short. */
static inline unsigned int snapshot_plan__add_group(struct snapshot_plan *plan, u64 ring_size)
{
	assert(plan->nr_groups < SNAPSHOT_RING_GROUPS_MAX);
	plan->own_groups |= BIT(plan->nr_groups);
	plan->ring_sizes[plan->nr_groups] = ring_size;
	return plan->nr_groups++;
}

#endif /* __PERF_SNAPSHOT_EVENTS_PLAN_H */
