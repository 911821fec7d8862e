/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one stretch says by itself: what a wait was for, and what kept a thread from its CPU.
 * The readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_WHY_JUDGE_H
#define __PERF_SNAPSHOT_WHY_JUDGE_H

#include "snapshot/why/model.h"

enum snapshot_verdict {
	SNAPSHOT_UNKNOWN,
	SNAPSHOT_RUNNING,
	SNAPSHOT_PREEMPTED,
	SNAPSHOT_THROTTLED,
	SNAPSHOT_DISK,
	SNAPSHOT_FAULT,
	SNAPSHOT_TIMER,
	SNAPSHOT_NETWORK,
	SNAPSHOT_HALTED,
	SNAPSHOT_NR_VERDICTS,
	SNAPSHOT_FOLLOWED = SNAPSHOT_NR_VERDICTS,	/* another thread's time explains it */
};

/* Why something is unknown */
enum snapshot_gap {
	SNAPSHOT_GAP_NONE,
	SNAPSHOT_GAP_UNSEEN,
	SNAPSHOT_GAP_WAKER,
	SNAPSHOT_GAP_OPEN,
	SNAPSHOT_GAP_INTERRUPT,
	SNAPSHOT_GAP_OUTSIDE,
	SNAPSHOT_GAP_POLLED,
	SNAPSHOT_GAP_STOLEN,
	SNAPSHOT_GAP_DEEP,
	SNAPSHOT_GAP_ROAMS,
	SNAPSHOT_GAP_NO_STALL,
	SNAPSHOT_GAP_NOT_LATE,
	SNAPSHOT_GAP_QUOTAS,
	SNAPSHOT_GAP_STACKS,
	SNAPSHOT_NR_GAPS,
};

/**
 * struct snapshot_finding - A cause
 * @verdict: which
 * @gap: what is missing, if it is unknown or inferred
 * @other: the thread to follow
 */
struct snapshot_finding {
	enum snapshot_verdict verdict;
	enum snapshot_gap gap;
	struct snapshot_life *other;
};

/**
 * snapshot_judge__wait() - say what a wait was for
 * @model: the model
 * @wait: a stretch that has one
 *
 * Return: The cause.
 */
struct snapshot_finding snapshot_judge__wait(const struct snapshot_model *model,
					     const struct snapshot_stretch *wait);

/**
 * snapshot_judge__throttled() - say how much of a thread's runnable time was due to a quota
 * @model: the model
 * @life: the thread
 * @stretch: one of its own
 * @throttling: gets the quota's row, if there is such a share
 *
 * Return: The share.
 */
double snapshot_judge__throttled(struct snapshot_model *model, struct snapshot_life *life,
				 const struct snapshot_stretch *stretch,
				 const struct snapshot_throttling **throttling);

/**
 * snapshot_judge__runnable() - say what the rest of it was due to
 * @model: the model
 * @stretch: one with runnable time
 *
 * Return: The cause.
 */
struct snapshot_finding snapshot_judge__runnable(const struct snapshot_model *model,
						 const struct snapshot_stretch *stretch);

/* Takes a thread, or NULL for the idle task, and for how long it had the CPU. */
typedef void (*snapshot_tenant_fn)(void *arg, struct snapshot_life *life, u64 ns);

/**
 * snapshot_judge__tenants() - list who had a CPU, by the switches or else by the clock
 * @model: the model
 * @cpu: its number, or -1
 * @from: since when
 * @to: until when
 * @fn: takes each
 * @arg: for @fn
 */
void snapshot_judge__tenants(const struct snapshot_model *model, int cpu, u64 from, u64 to,
			     snapshot_tenant_fn fn, void *arg);

/**
 * snapshot_judge__device() - find the block device that a wait was for
 * @model: the model
 * @life: the thread
 * @wait: the stretch
 *
 * Return: Its number as tracepoints have it, or 0.
 */
u32 snapshot_judge__device(const struct snapshot_model *model, const struct snapshot_life *life,
			   const struct snapshot_stretch *wait);

/**
 * snapshot_judge__stopper() - find who stopped a thread
 * @model: the model
 * @life: the thread
 * @wait: the stretch
 *
 * Return: The signal's sender, the tracer, or whoever thawed it; or NULL.
 */
struct snapshot_life *snapshot_judge__stopper(const struct snapshot_model *model,
					      const struct snapshot_life *life,
					      const struct snapshot_stretch *wait);

#endif /* __PERF_SNAPSHOT_WHY_JUDGE_H */
