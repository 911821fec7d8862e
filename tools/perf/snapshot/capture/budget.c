// SPDX-License-Identifier: GPL-2.0
/* One budget for the rings, their copies, the task history and the spill. */
#include <errno.h>
#include <limits.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include "snapshot/ring/ring.h"
#include "snapshot/history/history.h"
#include "snapshot/capture/budget.h"

#define KiB(n)		((size_t)(n) << 10)
#define MiB(n)		((size_t)(n) << 20)

#define RING_DEFAULT	MiB(4)
#define RING_LOW	KiB(16)		/* a default shrinks no further */
#define SIDE_DEFAULT	MiB(1)
#define SIDE_LOW	KiB(16)

/* The log is as large as the history of samples, within these bounds. */
#define LOG_MIN		MiB(8)
#define LOG_MAX		MiB(128)
#define LOG_FOR_WINDOW	MiB(32)

/* Without --snapshot-memory: an eighth of what there is up to this, and else a sixteenth. */
#define BUDGET_DEFAULT		MiB(512)
#define BUDGET_FOR_WINDOW	MiB(2048)

/* An eighth of the budget is kept for the work on a snapshot, within these bounds. */
#define SCRATCH_MIN		MiB(4)
#define SCRATCH_MAX		MiB(64)

/* A spill that is given a time gets what that needs, from this up to a third of the budget. */
#define SPILL_MIN		MiB(32)

size_t snapshot_ring_size(u64 bytes)
{
	if (bytes > SNAPSHOT_RING_MAX)
		return 2 * SNAPSHOT_RING_MAX;

	return roundup_pow_of_two(max_t(size_t, bytes, page_size));
}

struct snapshot_forward_sizes snapshot_sizes__forward(const struct snapshot_sizes *sizes)
{
	return (struct snapshot_forward_sizes){
		.tracking = snapshot_ring_size(sizes->side),
		.timed = snapshot_ring_size(sizes->side * 4),
		.triggers = snapshot_ring_size(max(sizes->side / 4, KiB(128))),
		.aux = snapshot_ring_size(max(sizes->side / 8, SIDE_LOW)),
		.triggers_share = sizes->side < SIDE_DEFAULT,
	};
}

u64 snapshot_budget__rings(const struct snapshot_budget *budget, const struct snapshot_sizes *sizes)
{
	u64 bytes = 0;

	for (unsigned int i = 0; i < SNAPSHOT_RING_GROUPS_MAX; i++)
		bytes += (u64)sizes->groups[i] * budget->counts[i];
	return bytes;
}

static u64 forward_bytes(const struct snapshot_budget *budget, const struct snapshot_sizes *sizes)
{
	const struct snapshot_forward_sizes each = snapshot_sizes__forward(sizes);

	return (u64)each.tracking * budget->nr_tracking + (u64)each.timed * budget->nr_timed +
	       (u64)each.triggers *
		       (each.triggers_share ? budget->nr_shared : budget->nr_triggers) +
	       (u64)each.aux * budget->nr_aux;
}

static u64 fixed_bytes(const struct snapshot_budget *budget)
{
	return budget->spill + budget->tables + budget->plan->set_aside +
	       budget->aux_copies * budget->aux_size * budget->nr_aux;
}

/* A snapshot has a copy of the log. */
u64 snapshot_budget__total(const struct snapshot_budget *budget, const struct snapshot_sizes *sizes)
{
	return snapshot_budget__rings(budget, sizes) * budget->copies +
	       forward_bytes(budget, sizes) + 2 * (u64)sizes->log + fixed_bytes(budget) +
	       budget->own;
}

static u64 spill_asked(const struct snapshot_options *options, const struct snapshot_budget *budget)
{
	const double needed = (double)options->spill_time / NSEC_PER_SEC * SNAPSHOT_SPILL_RATE *
			      budget->counts[0];

	if (options->spill_size || !options->spill)
		return options->spill_size;
	return max_t(u64, min_t(double, needed, INT64_MAX), SPILL_MIN);
}

struct snapshot_sizes snapshot_sizes__asked(const struct snapshot_options *options,
					    const struct snapshot_budget *budget)
{
	struct snapshot_sizes sizes = {
		.groups[0] = budget->plan->ring_sizes[0] ?: RING_DEFAULT, .side = SIDE_DEFAULT,
	};
	u64 log = spill_asked(options, budget);

	if (options->ring_pages != UINT_MAX)
		sizes.groups[0] = snapshot_ring_size((u64)options->ring_pages * page_size);
	else if (options->share)
		sizes.groups[0] = snapshot_ring_size(max_t(u64, options->share, KiB(128)));
	for (unsigned int i = 1; i < budget->plan->nr_groups; i++)
		sizes.groups[i] = snapshot_ring_size(budget->plan->ring_sizes[i]);

	for (unsigned int i = 0; i < budget->plan->nr_groups; i++) {
		if (!((budget->plan->own_groups | budget->plan->stack_groups) >> i & 1))
			log += (u64)sizes.groups[i] * budget->counts[i];
	}

	/* A recorder that wakes late empties all sideband rings into it at once. */
	log = max_t(u64, log, 2ULL * sizes.side * budget->nr_tracking);
	log = max_t(u64, log, (options->window ? LOG_FOR_WINDOW : LOG_MIN));
	sizes.log = min_t(u64, log, LOG_MAX);
	return sizes;
}

bool snapshot_sizes__halve_group(struct snapshot_sizes *sizes, unsigned int which)
{
	size_t *largest = NULL;

	for (unsigned int i = 0; i < SNAPSHOT_RING_GROUPS_MAX; i++) {
		if ((which >> i & 1) && (!largest || sizes->groups[i] > *largest))
			largest = &sizes->groups[i];
	}
	if (!largest || *largest <= max_t(size_t, RING_LOW, page_size))
		return false;

	*largest /= 2;
	return true;
}

bool snapshot_sizes__halve_side(struct snapshot_sizes *sizes)
{
	if (sizes->side <= SIDE_LOW)
		return false;

	sizes->side /= 2;
	return true;
}

static bool halve_log(struct snapshot_sizes *sizes)
{
	if (sizes->log / 2 < SNAPSHOT_HISTORY_MIN)
		return false;

	sizes->log /= 2;
	return true;
}

static bool rings_fit(const struct snapshot_budget *budget, const struct snapshot_sizes *sizes)
{
	for (unsigned int i = 0; i < SNAPSHOT_RING_GROUPS_MAX; i++) {
		if (sizes->groups[i] > SNAPSHOT_RING_MAX)
			return false;
	}
	return snapshot_budget__rings(budget, sizes) <= budget->rings_max;
}

int snapshot_budget__cap_rings(const struct snapshot_budget *budget, struct snapshot_sizes *sizes,
			       unsigned int which)
{
	while (!rings_fit(budget, sizes)) {
		if (!snapshot_sizes__halve_group(sizes, which))
			return -E2BIG;
	}
	return 0;
}

/* Samples matter most, so the forward rings and the log each get at most half their memory. */
static bool halve_something(const struct snapshot_budget *budget, struct snapshot_sizes *sizes,
			    unsigned int which)
{
	u64 half = snapshot_budget__rings(budget, sizes) * budget->copies / 2;
	u64 forward = forward_bytes(budget, sizes), log = 2 * (u64)sizes->log;

	if ((!which || max(forward, log) > half) &&
	    (forward > log ? snapshot_sizes__halve_side(sizes) : halve_log(sizes)))
		return true;

	return snapshot_sizes__halve_group(sizes, which) || halve_log(sizes) ||
	       snapshot_sizes__halve_side(sizes);
}

int snapshot_budget__fit(struct snapshot_budget *budget, struct snapshot_sizes *sizes,
			 const struct snapshot_options *options, struct snapshot_memory memory)
{
	const unsigned int ours = budget->plan->own_groups | (options->ring_pages == UINT_MAX);
	/* In a cgroup, the programs that are recorded are killed for what is taken here. */
	const u64 most = memory.limit < memory.ram ? memory.available / 4 * 3 : UINT64_MAX;
	const u64 plenty = snapshot_options__grows_rings(options) ? BUDGET_FOR_WINDOW :
								     BUDGET_DEFAULT;
	struct snapshot_sizes given = *sizes;
	u64 fixed, asked, target;

	budget->spill = options->spill_size;
	budget->tables = 0;
	fixed = fixed_bytes(budget);
	budget->rings_max = min(options->memory ?: UINT64_MAX, memory.ram / 8);
	budget->rings_max =
		min(budget->rings_max, most > fixed ? (most - fixed) / budget->copies : 0);
	if (snapshot_budget__cap_rings(budget, sizes, ours))
		return -E2BIG;

	for (unsigned int i = !!options->share; i < SNAPSHOT_RING_GROUPS_MAX; i++)
		given.groups[i] = ours >> i & 1 ? 0 : sizes->groups[i];
	asked = snapshot_budget__rings(budget, &given) * budget->copies + fixed;
	target = min(memory.limit / 8, memory.available / 2);
	target = min(target, max(plenty, options->stalls ? memory.limit / 16 : 0));
	budget->limit = min(options->memory ?: target + asked, most);

	budget->scratch = max_t(u64, min_t(u64, budget->limit / 8, SCRATCH_MAX), SCRATCH_MIN);
	if (options->spill && (options->stalls || budget->plan->stack_groups))
		budget->tables = budget->scratch;
	if (!budget->spill)
		budget->spill = min(spill_asked(options, budget), budget->limit / 3);

	/* Where what was asked for leaves next to nothing, the rest is not starved for that. */
	target = budget->limit - min(budget->limit, budget->unwinds ? budget->scratch : 0);
	target = max(target, budget->own * 2);
	if (asked && target < asked + asked / 4 + budget->own)
		target = min(asked + asked / 2 + budget->own + LOG_MIN, most);

	while (sizes->log > target / 8 && options->window && halve_log(sizes))
		;
	while (snapshot_budget__total(budget, sizes) > target &&
	       halve_something(budget, sizes, ours))
		;
	return 0;
}
