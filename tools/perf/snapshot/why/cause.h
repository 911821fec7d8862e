/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A cause is a mechanism that can hold a thread up. Each is one file in causes/, and one line of
 * the table in causes/table.h. No other folder names one.
 *
 * The walk offers each part of a thread's time to the causes, in the table's order. A cause may end
 * the chain, or may be an edge of it, by naming the thread whose time explains the wait. A wait
 * that none claims is explained by the time of the thread that ended it.
 */
#ifndef __PERF_SNAPSHOT_WHY_CAUSE_H
#define __PERF_SNAPSHOT_WHY_CAUSE_H

#include <linux/bits.h>

#include "snapshot/why/missing.h"
#include "snapshot/why/report.h"

#define WHY_ON_CPU	BIT(0)	/* it claims the running time in which its functions were sampled */
#define WHY_OWN_WORK	BIT(1)	/* the thread's own doing, which makes contention last longer */
#define WHY_CONTENTION	BIT(2)	/* so this gives way to a thread's own work; see rank.c */
#define WHY_NEVER_IDLE	BIT(3)	/* such a wait is a stall, however often the thread has it */
#define WHY_TIMEOUT	BIT(4)	/* the thread has chosen how long to wait */
#define WHY_AWAITS_PEER	BIT(5)	/* it waited for a packet */
#define WHY_DONE_TO_IT	BIT(6)	/* the thread that has this is not the culprit */
#define WHY_HELD	BIT(7)	/* the edge leads to a holder, so a circle of such is a deadlock */
#define WHY_IN_KERNEL	BIT(8)	/* a mechanism of the kernel's, which no thread of its explains */

/* One cause has each of these, and the walk gives it its time. */
#define WHY_CYCLE	BIT(9)	/* such a circle */
#define WHY_IDLE	BIT(10)	/* a holder that waits for work */
#define WHY_LAST_RESORT	BIT(11)	/* a wait for a kernel thread that was itself only waiting */

struct why;

/* What explains some time. With neither @cause nor @other, it is unknown. */
struct why_finding {
	const struct why_cause *cause;		/* the mechanism */
	/* Why that is unknown, or is only inferred; or NULL. */
	const struct why_missing *missing;
	struct model_thread *other;		/* the thread whose time explains it */
	const struct why_cause *via;		/* the cause that has named @other, or NULL */
};

/* A wait that is offered. */
struct why_wait {
	struct why *why;
	const struct model *model;
	const struct model_thread *thread;
	const struct model_interval *interval;	/* the wait */
	/* The sample of where the thread waited, which may be the blank one. */
	const struct model_sample *own;
	const struct model_sample *waker;	/* likewise of what ended that */
	struct model_thread *woken_by;	/* the thread that did, unless it was an interrupt */
	bool by_bare_irq;	/* it was an interrupt of which the file has no stack */
	bool is_sleep;	/* the file shows that a signal could have ended the wait */
	bool own_matches;			/* @own has one of this cause's functions */
	bool waker_matches;			/* and @waker */
};

/* A loop of short sleeps, or a spin, that is offered. */
struct why_polling {
	struct why *why;
	const struct model_thread *thread;
	u64 from, to;
	u64 horizon;	/* it may have gone on until then, after a break; or 0 for a spin */
};

/* Runnable time that is offered. @left is the share of @interval that no cause has taken yet. */
struct why_runnable {
	struct why *why;
	struct model *model;
	struct model_thread *thread;
	const struct model_interval *interval;
	double left;
};

/**
 * struct why_description - The verdict or an edge, as its cause puts it in words
 * @why: for why__notes()
 * @model: the model
 * @thread: the one whose time the verdict is about
 * @other: for an edge, the thread that it leads to
 * @path: the threads of the chain, from the victim to @thread
 * @nr_path: how many
 * @pieces: that time, as an array of struct model_interval
 * @longest: the interval that has most of it, whole
 * @own: the sample of where it waited then, which may be the blank one
 * @waker: likewise of what ended that
 * @inferred: the finding lacks some evidence
 * @action: gets what @thread did, such as "slept"
 * @afterword: may get a clause to follow the rest, with its comma
 * @through: an edge may put a clause here, to follow the victim's name, with its space
 * @kind: the verdict's, which begins as the cause's own
 * @cause: likewise its finer word
 * @culprit: may get another thread that is to blame, which then ends the chain
 * @culprit.thread: that one
 * @culprit.ns: for how much of the time. It begins as all of that.
 * @culprit.ran: its profile in that time is of interest
 * @culprit.action: what it did
 * @culprit.clause: names it in the verdict's sentence, after the length of the stall
 * @report: for why_description__detail()
 */
struct why_description {
	struct why *why;
	struct model *model;
	struct model_thread *thread, *other;
	const struct model_thread *path[WHY_DEPTH_MAX + 1];
	unsigned int nr_path;
	const struct strbuf *pieces;
	const struct model_interval *longest;
	const struct model_sample *own, *waker;
	bool inferred;

	struct why_text action, afterword, through;
	const char *kind, *cause;
	struct {
		struct model_thread *thread;
		u64 ns;
		bool ran;
		const char *action;
		struct why_text clause;
	} culprit;
	struct why_report *report;
};

/**
 * struct why_cause - One cause. It needs a name, and @describe or @describe_edge
 * @name: in the text and the JSON
 * @kind: the coarser word that programs go by, if that is not @name
 * @flags: those above
 * @own: kernel functions on the stack of a thread that has this; see base/function-list.h
 * @waker: and on the stack of what ends such a wait
 * @tracepoints: whose hits it reads with model__hits(). The last has no name.
 * @details: the keys that it may give to the JSON's verdict. The last is NULL.
 * @claim_stall: returns whether it explains all of the stall, which is given as @wait. It may give
 *	that a sample.
 * @claim_wait: returns whether the wait is of this cause. Without it, a match of either stack is.
 *	It makes an edge by setting the other thread in @finding. A claim that sets what is missing
 *	gives way to any later one that does not.
 * @claim_polling: may make an edge likewise
 * @claim_runnable: calls why_runnable__take() for any part that is of this cause
 * @claim_tick: returns whether a sample of the clock is of it. Without it, a match of @own is.
 * @claim_absence: returns how much it explains of @pieces, in which their CPUs ran nothing
 * @refines: returns whether it is a better verdict than the cause whose name is its kind
 * @describe: is called if this is the verdict
 * @describe_edge: is called for each link of the chain that it has made. It may leave the action.
 */
struct why_cause {
	const char *name, *kind;
	unsigned int flags;
	const char *const *own, *const *waker;
	const struct model_tracepoint *tracepoints;
	const char *const *details;
	bool (*claim_stall)(const struct model *model, struct model_interval *wait,
			    struct why_finding *finding);
	bool (*claim_wait)(const struct why_wait *wait, struct why_finding *finding);
	void (*claim_polling)(const struct why_polling *polling, struct why_finding *finding);
	void (*claim_runnable)(struct why_runnable *runnable);
	bool (*claim_tick)(const struct model_sample *tick);
	u64 (*claim_absence)(const struct model *model, const struct strbuf *pieces);
	bool (*refines)(struct why_description *description);
	void (*describe)(struct why_description *description);
	void (*describe_edge)(struct why_description *description);
};

/* The table. It ends with NULL. */
extern const struct why_cause *const why_causes[];

#define why_causes__for_each(cause) \
	for (const struct why_cause *const *__next = why_causes; (cause = *__next); __next++)

static inline bool why_cause__has(const struct why_cause *cause, unsigned int flags)
{
	return cause && (cause->flags & flags);
}

/* @cause may be NULL, for what is unknown. */
static inline const char *why_cause__kind(const struct why_cause *cause)
{
	if (!cause)
		return "unknown";
	return cause->kind ?: cause->name;
}

/* What one wait of @thread's was for, by itself. */
struct why_finding why__judge_wait(struct why *why, const struct model_thread *thread,
				   const struct model_interval *wait);

/* Take @share of what is left of the time. */
void why_runnable__take(struct why_runnable *runnable, double share,
			const struct why_missing *missing);

/* The detail with one of the cause's keys, to be filled in. */
struct why_detail *why_description__detail(struct why_description *description, const char *key);

/*
 * An array in which @owner may keep what it has worked out about @key, until the report is done.
 * @is_new, unless NULL, gets whether it has just been made. If memory has run out, it is empty.
 */
struct strbuf *why__notes(struct why *why, const void *owner, long key, bool *is_new);

struct model *why__model(struct why *why);

/* For both, @thread may be NULL. The second gives "COMM (TID)". */
struct why_thread why_thread__of(const struct model *model, const struct model_thread *thread);
struct why_text why__name(const struct model_thread *thread);

#endif /* __PERF_SNAPSHOT_WHY_CAUSE_H */
