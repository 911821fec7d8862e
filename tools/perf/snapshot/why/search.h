/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the stalls in a file, where no trigger says which. The readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_WHY_SEARCH_H
#define __PERF_SNAPSHOT_WHY_SEARCH_H

#include "snapshot/why/model.h"

#define SNAPSHOT_STALLS_MAX	4

/**
 * struct snapshot_stall - A thread that was held up
 * @life: the thread, or NULL
 * @from: since when
 * @to: until when
 * @score: its length, less for one that may well be nothing
 */
struct snapshot_stall {
	struct snapshot_life *life;
	u64 from, to;
	double score;
};

/**
 * snapshot_model__search() - find the worst stalls, of different threads
 * @model: the model, which keeps any error
 * @only: that thread's, or NULL for those of any program but the recorder
 * @from: that reach beyond this time
 * @to: and begin before this
 * @stalls: all zeroes, and gets them, the worst first
 */
void snapshot_model__search(struct snapshot_model *model, struct snapshot_life *only, u64 from,
			    u64 to, struct snapshot_stall stalls[SNAPSHOT_STALLS_MAX]);

/**
 * snapshot_life__longest_spell() - measure a thread's longest sleep, or time between sleeps
 * @life: the thread
 * @from: counting from this time
 * @to: to this
 *
 * Return: The nanoseconds.
 */
u64 snapshot_life__longest_spell(const struct snapshot_life *life, u64 from, u64 to);

#endif /* __PERF_SNAPSHOT_WHY_SEARCH_H */
