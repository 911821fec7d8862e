/* SPDX-License-Identifier: GPL-2.0 */
/* Dividing one budget of memory among all that the recorder keeps. It is only arithmetic. */
#ifndef __PERF_SNAPSHOT_CAPTURE_BUDGET_H
#define __PERF_SNAPSHOT_CAPTURE_BUDGET_H

#include "snapshot/base/memory.h"
#include "snapshot/events/plan.h"

/* A spill holds at most this many times its size in records. */
#define SNAPSHOT_SPILL_RATIO	32

/*
 * The bytes that --snapshot-stalls adds to a spill in a second, for a busy CPU that spends all of
 * its budget for repeated waits: compressed, and as records. bench/history measures them.
 */
#define SNAPSHOT_SPILL_RATE	(28 << 10)
#define SNAPSHOT_SPILL_RAW_RATE	(112 << 10)

/* What there is to choose. */
struct snapshot_sizes {
	size_t groups[SNAPSHOT_RING_GROUPS_MAX];	/* the size of each overwrite ring */
	size_t side;	/* of a sideband ring. The other forward rings go by it. */
	size_t log;				/* of the task history's log */
};

/* What the sizes are multiplied by, and what they may come to. */
struct snapshot_budget {
	unsigned int counts[SNAPSHOT_RING_GROUPS_MAX];	/* of the rings of each ring group */
	unsigned int copies;	/* of each overwrite ring in memory, counting the ring itself */
	unsigned int nr_tracking;	/* sideband rings */
	unsigned int nr_timed;		/* rings of duration triggers */
	unsigned int nr_triggers;	/* rings of the other triggers, if each has its own */
	unsigned int nr_shared;		/* the same rings, if the triggers share them */
	unsigned int nr_aux;		/* AUX areas */
	unsigned int aux_copies;	/* an area's memory, in multiples of its size */
	const struct snapshot_plan *plan;	/* what is asked for */
	u64 aux_size;			/* the size of each AUX area */
	u64 spill;			/* out: the size of the spill */
	u64 tables;			/* out: of the unwind tables that it keeps */
	u64 own;			/* what perf takes besides */
	bool unwinds;	/* stacks are walked, which takes memory while a snapshot is made */
	u64 scratch;	/* out: the least memory that is kept for making a snapshot */
	u64 limit;			/* out: the budget */
	/* Is set to the most that overwrite rings may take, if they are asked for. */
	u64 rings_max;
};

/* The sizes that go by the sideband's. */
struct snapshot_forward_sizes {
	size_t tracking;	/* of its own rings */
	size_t timed;		/* of those of duration triggers */
	size_t triggers;	/* of the other triggers' */
	size_t aux;		/* of those beside AUX areas */
	bool triggers_share;	/* there is one ring group for all triggers */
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

/* Halve the forward rings. Returns false if they are as small as can be. */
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
