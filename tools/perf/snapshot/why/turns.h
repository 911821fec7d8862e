/* SPDX-License-Identifier: GPL-2.0 */
/* The turns of each thread's loop, and how long they usually take. */
#ifndef __PERF_SNAPSHOT_WHY_TURNS_H
#define __PERF_SNAPSHOT_WHY_TURNS_H

#include "snapshot/why/cause.h"

/* From one idle wait to the next. */
struct why_turn {
	u64 from, to;
	const struct model_interval *idle;	/* the wait before it */
	const struct model_interval *longest;	/* of its own, or NULL */
};

/* List the turns of all programs' threads and of @also, which may be NULL. Call this once. */
void why_turns__learn(struct why *why, const struct model_thread *also);

/* An array of struct why_turn. */
struct strbuf *why_turns__of(struct why *why, const struct model_thread *thread);

/* The lengths of the turns, or only of the @requests, of all threads that share its habits. */
struct strbuf *why_turns__lengths(struct why *why, const struct model_thread *thread,
				  bool requests);

/* Whether a client of the thread's has begun @turn. */
bool why_turn__is_request(const struct model *model, const struct model_thread *thread,
			  const struct why_turn *turn);

#endif /* __PERF_SNAPSHOT_WHY_TURNS_H */
