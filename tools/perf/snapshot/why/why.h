/* SPDX-License-Identifier: GPL-2.0 */
/* The work on one report, which the files of this folder share. */
#ifndef __PERF_SNAPSHOT_WHY_WHY_H
#define __PERF_SNAPSHOT_WHY_WHY_H

#include "snapshot/why/cause.h"

/* A thread that was held up. @score is the length of that, less for one that may be nothing. */
struct why_candidate {
	struct model_thread *thread;
	u64 from, to;
	double score;
};

/*
 * All of one thread's time that has one finding, by one path. These make a tree, whose root has no
 * thread and has the victim's for its children.
 */
struct why_blame {
	struct why_blame *parent;	/* the wait that this explains */
	struct why_blame *child;	/* the first that explains this */
	struct why_blame *sibling;	/* the parent's next */
	struct model_thread *thread;
	struct why_finding finding;	/* what explains the time */
	double ns;			/* how much of the victim's time it accounts for */
	struct strbuf pieces;		/* struct model_interval, cut to when that was */
	struct model_interval longest;	/* the interval that has most of it, whole */
	double longest_ns;		/* how much */
};

/* That work. */
struct why {
	struct model *model;			/* the file, which also keeps any error */
	/* To read it again for the stacks. A model that has no numbered samples needs none. */
	const struct snapshot_input *input;
	struct why_report *report;		/* the result */
	/* The one that is explained, whose thread may be NULL; and then others. */
	struct why_candidate stalls[WHY_STALLS_MAX];
	struct why_blame root;			/* of the tree */
	/* For each link of the report's chain, the time that it is about. */
	const struct why_blame *blames[WHY_DEPTH_MAX + 2];
	const struct model_thread *threads[WHY_DEPTH_MAX + 2];	/* and its thread */
	struct hashmap notes;			/* see why__notes() */
};

/* Ask a new model for what the causes will read. */
void why__prepare(struct model *model);

/*
 * Choose a stall of a finished model, and explain it in @report, which is all zeroes. @victim, and
 * the time from @from to @to, narrow the search unless they are NULL and 0.
 */
int why__explain(struct why_report *report, struct model *model,
		 const struct snapshot_input *input, struct model_thread *victim, u64 from, u64 to);

/* claims.c: what one wait was for, by itself; and whose running time a sample of the clock is. */
struct why_finding why__judge_wait(const struct model *model, const struct model_interval *wait);
const struct why_cause *why__cause_of_tick(const struct model_sample *tick);

/* Whether a cause or a lock is known by that kernel function. */
bool why__knows_function(const char *function);

/* Whether two samples are alike in all such functions. */
bool why__samples_agree(const struct model_sample *a, const struct model_sample *b);

/* search.c: fill in the stalls. Returns why there is none to explain, or NULL. */
const struct why_missing *why__choose_stall(struct why *why, struct model_thread *victim, u64 from,
					    u64 to);

/* The longest sleep of @thread, or time between its sleeps, counting only that time. */
u64 why__longest_period(const struct model_thread *thread, u64 from, u64 to);

/* walk.c: make the tree for the first stall, and free it. */
void why__walk(struct why *why);
void why_blame__exit(struct why_blame *root);

/* The next in the tree, each parent before its children; or NULL. */
struct why_blame *why_blame__next(const struct why_blame *blame);

#define why_blame__for_each(root, blame) \
	for (blame = why_blame__next(root); blame; blame = why_blame__next(blame))

/* Append to @ticks those of @all that lie in the pieces of @blame. */
void why_blame__ticks(const struct why_blame *blame, struct model *model, const struct strbuf *all,
		      struct strbuf *ticks);

/* rank.c: give the report its shares and what is missing. Returns the verdict's leaf, or NULL. */
const struct why_blame *why__rank(struct why *why);

/* chain-stacks.c: give each link its stack. Returns 0, or an error that has been reported. */
int why__find_stacks(struct why *why);

/* The frames that matter, as "INNER < OUTER". With @kernel, the most telling of its comes first. */
struct why_text why_stack__text(const struct why_stack *stack, const struct model *model,
				bool kernel, size_t width);

#endif /* __PERF_SNAPSHOT_WHY_WHY_H */
