/* SPDX-License-Identifier: GPL-2.0 */
/* The work on one report, which the files of this folder share. */
#ifndef __PERF_SNAPSHOT_WHY_WHY_H
#define __PERF_SNAPSHOT_WHY_WHY_H

#include "snapshot/why/cause.h"

/* Nothing shorter is a stall. Where nobody has said whose or when, it takes the second. */
#define WHY_STALL_NS	(20 * NSEC_PER_MSEC)
#define WHY_UNASKED_NS	(100 * NSEC_PER_MSEC)

/* What the chain of a candidate must show for that to be a stall. */
enum why_proof {
	WHY_PROVEN,
	WHY_NEEDS_WAIT,		/* the verdict is not the thread's own computing */
	WHY_NEEDS_SERVER,	/* it does not lead through idle servers to one of their clients */
	WHY_NEEDS_END,		/* it does not end in a wait that may be for the next request */
	WHY_NEEDS_WORK,		/* the thread that was waited for was not idle */
	WHY_NEEDS_HOLDER,	/* likewise, and most of the time was such a wait */
};

/* A thread that was held up, or may have been. */
struct why_candidate {
	struct model_thread *thread;
	u64 from, to;
	u64 lost;			/* how much of that time */
	enum why_proof proof;
	unsigned int nr_repeats;	/* its like in the second around it, with itself */
	u64 repeated;			/* what those have lost together */
	double score;			/* the worst has the highest */
};

/* A candidate that its chain bears out. */
struct why_found {
	struct why_candidate stall;
	const struct model_thread *root;	/* at the end of its chain */
	unsigned int depth;			/* of that chain */
	const struct why_found *leader;		/* stands for all that share its root */
};

/* Where to look for stalls. */
struct why_scope {
	struct model_thread *thread;	/* or NULL for any */
	u64 from, to;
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
	/* To read it again for the stacks. Without it, the links have no stacks. */
	const struct snapshot_input *input;
	struct why_report *report;		/* the result */
	/* The one that is explained, whose thread may be NULL; and then others. */
	struct why_candidate stalls[WHY_STALLS_MAX];
	struct why_blame root;			/* of the tree */
	/* For each link of the report's chain, the time that it is about. */
	const struct why_blame *blames[WHY_DEPTH_MAX + 2];
	const struct model_thread *threads[WHY_DEPTH_MAX + 2];	/* and its thread */
	struct hashmap notes;			/* see why__notes() */
	struct strbuf spare;			/* stands in for a note when memory has run out */
	u64 least;				/* the shortest stall that was looked for */
	struct why_span near;			/* the time that is asked about, or zeroes */
};

/* Ask a new model for what the causes will read. */
void why__prepare(struct model *model);

/* What narrows the search. Each may be NULL or 0. */
struct why_question {
	struct model_thread *victim;
	u64 from, to;		/* the stall is within this time */
	struct why_span near;	/* or at this one, or else the nearest */
};

/* Choose a stall of a finished model, and explain it in @report, which is all zeroes. */
int why__explain(struct why_report *report, struct model *model,
		 const struct snapshot_input *input, struct why_question question);

/* Its steps. The second is for any number of stalls in turn, each with a report of its own. */
void why__begin(struct why *why, struct model *model, const struct snapshot_input *input);
int why__explain_chosen(struct why *why, struct why_report *report,
			const struct why_missing *missing);
void why__end(struct why *why);

/*
 * select.c: leave out the threads that none of the struct why_selector names. Errors are reported.
 */
int why__select(struct model *model, const struct strbuf *selectors, const char *path);

/* One report in the kernel's log, or the end of the machine. */
struct why_trouble {
	const struct model_hit *hit;	/* the report's first line, or NULL */
	const struct model_hit *panic;	/* the line of the panic that it has led to, or NULL */
	bool fatal;			/* the file ends with it */
};

/* troubles.c: the lines with their stacks, a trigger's own, and the lines of stack traces. */
enum { WHY_LOG_TROUBLES, WHY_LOG_TRIGGER, WHY_LOG_FRAMES, WHY_NR_LOGS };
extern const struct model_tracepoint why_log_tracepoints[WHY_NR_LOGS];

/* The hits of the first, or of the second in a file that lacks that. */
const struct strbuf *why__trouble_lines(const struct model *model);

/* Append a struct why_trouble for each, the oldest first. */
void why__list_troubles(struct model *model, struct strbuf *troubles);

/* The one that is asked about, if any. @near may be all zeroes. */
bool why__choose_trouble(struct model *model, struct why_span near, struct why_trouble *trouble);

/* kernel.c: give the report all that it has. Errors have been reported. */
int why__add_trouble(struct why *why, const struct why_trouble *trouble);

/* explain.c: as why__explain_chosen(), for one of those. */
int why__explain_trouble(struct why *why, struct why_report *report,
			 const struct why_trouble *trouble);

/* notes.c */
void why__free_notes(struct why *why);

/* explain.c: the share of that kind, which is added if it is new. */
struct why_share *why_report__share(struct why_report *report, const char *kind);

/* claims.c: the thread that a loop was waiting for, if a cause knows one. */
struct why_finding why__judge_polling(const struct why_polling *polling);

/* Whose running time a sample of the clock is, and whose that is of which no sample tells more. */
const struct why_cause *why__cause_of_tick(const struct model_sample *tick);
const struct why_cause *why__plain_running(void);

/* The first that has @flag. */
const struct why_cause *why__cause_with(unsigned int flag);

/* A number below WHY_ITEMS_MAX that causes of one kind share. It is 0 for NULL. */
unsigned int why__kind_index(const struct why_cause *cause);

/*
 * Whether a cause that has all of @flags is known by that kernel function. With none, a futex too.
 */
bool why__knows_function(const char *function, unsigned int flags);

/* Whether two samples are alike in all such functions. */
bool why__samples_agree(const struct model_sample *a, const struct model_sample *b);

/* search.c: fill in the stalls. Returns why there is none to explain, or NULL. */
const struct why_missing *why__choose_stall(struct why *why, struct model_thread *victim, u64 from,
					    u64 to);

/* Or find all stalls of anyone, up to @max and the worst first. Returns how many. */
unsigned int why__find_all(struct why *why, struct why_found *found, unsigned int max);

/* The stall that a trigger has timed. Its thread is NULL if there is none. */
struct why_candidate why__incident(const struct model *model);

/* candidates.c: append to an array of struct why_candidate. This is for one call only. */
void why__list_candidates(struct why *why, const struct why_scope *scope,
			  struct strbuf *candidates);

/*
 * polls.c: if @first, whose @finding is given, begins a series of time-outs, return the last of
 * those and change @finding to that of them all. Waits that end after @horizon are left out.
 */
const struct model_interval *why__last_poll(struct why *why, const struct model_thread *thread,
					    const struct model_interval *first, u64 horizon,
					    struct why_finding *finding);

/*
 * Whether @thread is an event loop that had little to do from @from until it answered at @to. If
 * so, @relay gets that time as one mix, which ends with the waking that brought it the answer.
 */
bool why__find_relay(struct why *why, const struct model_thread *thread, u64 from, u64 to,
		     struct model_interval *relay);

/* The longest sleep of @thread, or time between its sleeps, counting only that time. */
u64 why__longest_period(const struct model_thread *thread, u64 from, u64 to);

/* walk.c: make the tree for @stall, in place of any other. */
void why__walk(struct why *why, const struct why_candidate *stall);

/* refine.c: the last step of that. */
void why__refine(struct why *why);

/* blame.c: the child of @parent for that thread and finding. Returns NULL if memory ran out. */
struct why_blame *why_blame__findnew(struct why_blame *parent, struct model *model,
				     struct model_thread *thread, struct why_finding finding);

/* Free all that is below @root. */
void why_blame__exit(struct why_blame *root);

/* Fill @path with those from the victim's to @leaf, and return how many that is. */
unsigned int why_blame__path(const struct why_blame *leaf, const struct why_blame **path);

/* The next in the tree, each parent before its children; or NULL. */
struct why_blame *why_blame__next(const struct why_blame *blame);

#define why_blame__for_each(root, blame) \
	for (blame = why_blame__next(root); blame; blame = why_blame__next(blame))

/* Append to @ticks those of @all that lie in the pieces of @blame. */
void why_blame__ticks(const struct why_blame *blame, struct model *model, const struct strbuf *all,
		      struct strbuf *ticks);

/* rank.c: the leaf that is the verdict on @stall, or NULL. */
const struct why_blame *why__find_leaf(struct why *why, const struct why_candidate *stall);

/* Give the report its shares and what is missing. */
void why__add_shares(struct why *why, const struct why_blame *leaf);

/* verdict.c: give the report its chain and its verdict. Errors have been reported. */
int why__add_verdict(struct why *why, const struct why_blame *leaf);

/* chain-stacks.c: give each link its stack. Returns 0, or an error that has been reported. */
int why__find_stacks(struct why *why);

/* The frames that matter, as "INNER < OUTER". With @kernel, the most telling of its comes first. */
struct why_text why_stack__text(const struct why_stack *stack, const struct model *model,
				bool kernel, size_t width);

#endif /* __PERF_SNAPSHOT_WHY_WHY_H */
