/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A CPU's budget for samples of waits, and what makes a wait unusual. kernel/events/wait_budget.h
 * has the same rules.
 *
 * Each reason for a sample has a threshold, which rises while the CPU overspends on that reason.
 * So no flood of one kind of wait hides another, and of each the longest are kept.
 */
#ifndef __PERF_SNAPSHOT_STALL_WAIT_BUDGET_H
#define __PERF_SNAPSHOT_STALL_WAIT_BUDGET_H

#ifndef __bpf__
#include <stdbool.h>
#include "snapshot/file/wait.h"
#endif

/* Repeated waits a second, on each CPU. Each other reason has half as many. */
#define SNAPSHOT_WAIT_BUDGET	64

/* So many waits may come at once. Then the threshold doubles with each step of further ones. */
#define SNAPSHOT_WAIT_BURST	64
#define SNAPSHOT_WAIT_STEP	8
#define SNAPSHOT_WAIT_SHIFT_MAX	20

#define SNAPSHOT_PLACES		3
#define SNAPSHOT_PLACE_SHIFT	10

/* A place is usual while a thread comes back to it within this many of its waits there. */
#define SNAPSHOT_PLACE_LASTS	16

/* For each reason, the time until which it has been used up. */
struct snapshot_wait_budget {
	__u64 spent[SNAPSHOT_REASON_AWAKE + 1];
};

/* Where a thread has lately had long waits. The times are in units of 1024 ns. */
struct snapshot_wait_place {
	__u32 id;
	__u32 usual;	/* about the longest of those waits */
	__u32 ended;	/* when the last did */
};

static inline __u64 snapshot_ago(__u64 now, __u64 then)
{
	return now > then ? now - then : 0;
}

/* Returns whether @length is enough for a sample. If so, that is charged, and noted in @sums. */
static __always_inline bool snapshot_wait_budget__spend(struct snapshot_wait_budget *budget,
							struct snapshot_wait_sums *sums, __u64 now,
							__u32 reason, __u64 length)
{
	const __u32 share = reason == SNAPSHOT_REASON_SUM ? SNAPSHOT_REASON_REPEATED : reason;
	const __u64 cost = 1000000000 / SNAPSHOT_WAIT_BUDGET << (share != SNAPSHOT_REASON_REPEATED);
	__u64 debt, shift = 0;

	if (length < SNAPSHOT_WAIT_NS)
		return false;

	debt = snapshot_ago(budget->spent[share], now);
	if (debt >= SNAPSHOT_WAIT_BURST * cost)
		shift = (debt / cost - SNAPSHOT_WAIT_BURST) / SNAPSHOT_WAIT_STEP + 1;
	if (shift > SNAPSHOT_WAIT_SHIFT_MAX)
		shift = SNAPSHOT_WAIT_SHIFT_MAX;
	if (length >> shift < SNAPSHOT_WAIT_NS)
		return false;

	budget->spent[share] = now + debt + cost;
	sums->reason = reason;
	sums->threshold = SNAPSHOT_WAIT_NS << shift;
	return true;
}

/* Compare a long sleep at the place @id with the last ones, and remember it. Returns its reason. */
static __always_inline __u32 snapshot_wait_places__see(struct snapshot_wait_place *places, __u32 id,
						       __u64 slept, __u64 now)
{
	const __u32 ended = now >> SNAPSHOT_PLACE_SHIFT, began = slept >> SNAPSHOT_PLACE_SHIFT;
	const __u64 units = (now - slept) >> SNAPSHOT_PLACE_SHIFT;
	const __u32 most = ~0U / SNAPSHOT_PLACE_LASTS, length = units < most ? units : most;
	struct snapshot_wait_place *place = places;
	__u32 reason = SNAPSHOT_REASON_REPEATED;

	/* The same place, or else the one that was left longest ago. */
	for (int i = 1; i < SNAPSHOT_PLACES && place->id != id; i++) {
		if (places[i].id == id || ended - places[i].ended > ended - place->ended)
			place = &places[i];
	}

	if (place->id != id || began - place->ended >= SNAPSHOT_PLACE_LASTS * place->usual) {
		reason = SNAPSHOT_REASON_ODD;
		place->id = id;
		place->usual = length;
	} else if (length > 2 * place->usual) {
		reason = SNAPSHOT_REASON_LONGER;
		place->usual += place->usual / 2;
	} else if (length > place->usual) {
		place->usual += (length - place->usual) / 2;
	} else {
		place->usual -= (place->usual - length) / 16;
	}
	place->ended = ended;
	return reason;
}

#endif /* __PERF_SNAPSHOT_STALL_WAIT_BUDGET_H */
