/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Dividing one budget of memory among all that the recorder keeps. It is only arithmetic.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_BUDGET_H
#define __PERF_SNAPSHOT_CAPTURE_BUDGET_H

#include "snapshot/base/memory.h"
#include "snapshot/events/plan.h"

/* A spill holds at most this many times its size in records. */
#define SNAPSHOT_SPILL_RATIO	32

/**
 * struct snapshot_sizes - What there is to choose
 * @groups: the size of each overwrite ring
 * @side: of a sideband ring. The other forward rings go by it.
 * @log: of the task history's log
 */
struct snapshot_sizes {
	size_t groups[SNAPSHOT_RING_GROUPS_MAX];
	size_t side, log;
};

/**
 * struct snapshot_budget - What the sizes are multiplied by, and what they may come to
 * @counts: of the rings of each ring group
 * @copies: of each of those that there can be, with the ring itself
 * @nr_tracking: sideband rings
 * @nr_timed: rings of duration triggers
 * @nr_triggers: of the other triggers, if each has its own
 * @nr_shared: and if they share them
 * @nr_aux: AUX areas
 * @aux_size: of each
 * @aux_copies: how many times that an area takes
 * @spill: --snapshot-spill
 * @plan: what is asked for
 * @own: what perf takes besides
 * @unwinds: stacks are walked, which takes memory while a snapshot is made
 * @scratch: is set to the least that is left of the budget for that
 * @limit: is set to the budget
 * @rings_max: is set to the most that overwrite rings may take, if they are asked for
 */
struct snapshot_budget {
	unsigned int counts[SNAPSHOT_RING_GROUPS_MAX];
	unsigned int copies;
	unsigned int nr_tracking, nr_timed, nr_triggers, nr_shared, nr_aux, aux_copies;
	const struct snapshot_plan *plan;
	u64 aux_size, spill, own;
	bool unwinds;
	u64 scratch, limit, rings_max;
};

/**
 * struct snapshot_forward_sizes - The sizes that go by the sideband's
 * @tracking: of its own rings
 * @timed: of those of duration triggers
 * @triggers: of the other triggers'
 * @aux: of those beside AUX areas
 * @triggers_share: there is one ring group for all triggers
 */
struct snapshot_forward_sizes {
	size_t tracking, timed, triggers, aux;
	bool triggers_share;
};

struct snapshot_forward_sizes snapshot_sizes__forward(const struct snapshot_sizes *sizes);

/* The sizes that would be used if there were no limit. */
struct snapshot_sizes snapshot_sizes__asked(const struct snapshot_options *options,
					    const struct snapshot_budget *budget);

/*
 * Halve the largest of the groups in the mask @which. Returns false if they are as small as can
 * be.
 */
bool snapshot_sizes__halve_group(struct snapshot_sizes *sizes, unsigned int which);

/* The same for the forward rings. */
bool snapshot_sizes__halve_side(struct snapshot_sizes *sizes);

/* The bytes of the overwrite rings, without their copies. */
u64 snapshot_budget__rings(const struct snapshot_budget *budget,
			   const struct snapshot_sizes *sizes);

u64 snapshot_budget__total(const struct snapshot_budget *budget,
			   const struct snapshot_sizes *sizes);

/*
 * Shrink the groups in the mask @which until the rings are within the budget's most, or return
 * -E2BIG.
 */
int snapshot_budget__cap_rings(const struct snapshot_budget *budget, struct snapshot_sizes *sizes,
			       unsigned int which);

/*
 * Set the budget, and shrink what was not asked for to fit it, or return -E2BIG. Sizes that were
 * asked for may take the total past --snapshot-memory, as long as the rings alone are within it.
 */
int snapshot_budget__fit(struct snapshot_budget *budget, struct snapshot_sizes *sizes,
			 const struct snapshot_options *options, struct snapshot_memory memory);

/*
 * Round up to a size that a ring can have. The result is over SNAPSHOT_RING_MAX if there is none.
 */
size_t snapshot_ring_size(u64 bytes);

#endif /* __PERF_SNAPSHOT_CAPTURE_BUDGET_H */
