/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The answer to "why did it stall?": the victim, the verdict, and the chain between them. The
 * readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_WHY_ANSWER_H
#define __PERF_SNAPSHOT_WHY_ANSWER_H

#include "snapshot/why/blame.h"
#include "snapshot/why/search.h"
#include "snapshot/why/stacks.h"

/**
 * struct snapshot_link - One thread of the chain
 * @life: the thread
 * @blame: its part; NULL for one that took the CPU of the link before, or stopped it
 * @pieces: when that was, as in struct snapshot_blame
 * @from: the start of the first of those
 * @to: the end of the last
 * @ns: how much of the victim's time it accounts for
 * @stack: where it was, or NULL
 */
struct snapshot_link {
	const struct snapshot_life *life;
	const struct snapshot_blame *blame;
	const struct strbuf *pieces;
	u64 from, to, ns;
	const struct snapshot_named_stack *stack;
};

/**
 * struct snapshot_answer - The answer
 * @model: the file
 * @stalls: the one that is explained, whose thread may be NULL; and then others
 * @root: of the tree
 * @shares: of that stall, by verdict
 * @verdict: the root cause
 * @gaps: has a bit for each enum snapshot_gap that matters
 * @chain: from the victim to the culprit
 * @nr_links: how many. 0 if there is no stall.
 * @cause: the link whose time the verdict is about: the last that has a blame
 * @device: for a disk or a fault: its name, or else its numbers; or empty
 * @cgroup: that was throttled or frozen, or empty
 * @sender: of what came over the network, if that is on this machine; or NULL
 * @stacks: all that were named
 */
struct snapshot_answer {
	struct snapshot_model model;
	struct snapshot_stall stalls[SNAPSHOT_STALLS_MAX];
	struct snapshot_blame root;
	double shares[SNAPSHOT_NR_VERDICTS];
	enum snapshot_verdict verdict;
	unsigned int gaps;
	struct snapshot_link chain[SNAPSHOT_DEPTH_MAX + 2];
	unsigned int nr_links;
	const struct snapshot_link *cause;
	char device[32], cgroup[256];
	const struct snapshot_life *sender;
	struct strbuf stacks;
};

/**
 * snapshot_answer__find() - read a file, choose a stall and explain it
 * @answer: all zeroes, but for a model that is open. It needs snapshot_answer__exit().
 * @tid: the victim, or 0 to have it found
 * @from: the start of the time to look at, or 0
 * @to: its end, or 0
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_answer__find(struct snapshot_answer *answer, u32 tid, u64 from, u64 to);

/**
 * snapshot_answer__name_stacks() - give the links their stacks
 * @answer: one that was found
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_answer__name_stacks(struct snapshot_answer *answer);

/**
 * snapshot_answer__exit() - free it, and its model
 * @answer: the answer
 */
void snapshot_answer__exit(struct snapshot_answer *answer);

#endif /* __PERF_SNAPSHOT_WHY_ANSWER_H */
