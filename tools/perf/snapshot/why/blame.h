/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Explaining a thread's time: following each wait to its waker, and that one's in turn, until
 * a root cause. The result is a tree. The readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_WHY_BLAME_H
#define __PERF_SNAPSHOT_WHY_BLAME_H

#include "snapshot/why/judge.h"

#define SNAPSHOT_DEPTH_MAX	16

/**
 * struct snapshot_blame - All of one thread's time that has one cause, by one path. The root
 *	has no thread, and the victim's are its children
 * @parent: the wait that this explains
 * @child: the first that explains this
 * @sibling: the parent's next
 * @life: the thread
 * @finding: the cause
 * @ns: how much of the victim's time it accounts for
 * @pieces: struct snapshot_stretch, cut to when that was
 * @longest: the stretch that has most of it, whole
 * @longest_ns: how much
 * @throttling: the quota's row, or NULL
 */
struct snapshot_blame {
	struct snapshot_blame *parent, *child, *sibling;
	struct snapshot_life *life;
	struct snapshot_finding finding;
	double ns;
	struct strbuf pieces;
	struct snapshot_stretch longest;
	double longest_ns;
	const struct snapshot_throttling *throttling;
};

/**
 * snapshot_blame__explain() - make the tree
 * @root: all zeroes, and needs snapshot_blame__exit()
 * @model: the model, which keeps any error
 * @life: the victim
 * @from: the start of its stall
 * @to: the end
 */
void snapshot_blame__explain(struct snapshot_blame *root, struct snapshot_model *model,
			     struct snapshot_life *life, u64 from, u64 to);

/**
 * snapshot_blame__next() - walk the tree, each parent before its children
 * @blame: the root, or what this has returned
 *
 * Return: The next, or NULL.
 */
struct snapshot_blame *snapshot_blame__next(const struct snapshot_blame *blame);

#define snapshot_blame__for_each(root, blame) \
	for (blame = snapshot_blame__next(root); blame; blame = snapshot_blame__next(blame))

/**
 * snapshot_blame__ticks() - list the clock's samples of a thread in some pieces of time
 * @model: the model
 * @all: the thread's
 * @pieces: as in struct snapshot_blame
 * @ticks: gets a struct snapshot_tick for each
 */
void snapshot_blame__ticks(struct snapshot_model *model, const struct strbuf *all,
			   const struct strbuf *pieces, struct strbuf *ticks);

/**
 * snapshot_blame__exit() - free a tree
 * @root: its root, which stays the caller's
 */
void snapshot_blame__exit(struct snapshot_blame *root);

#endif /* __PERF_SNAPSHOT_WHY_BLAME_H */
