/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where threads usually wait, and for how long. Threads whose names differ only in their digits
 * share their habits, so that a pool has one history, and so has a command that is run again and
 * again.
 */
#ifndef __PERF_SNAPSHOT_WHY_HABITS_H
#define __PERF_SNAPSHOT_WHY_HABITS_H

#include "snapshot/why/cause.h"

/* So many times as long as three in four of the others is unusual. */
#define WHY_UNUSUAL_TIMES	10

enum why_oddness {
	WHY_NO_HISTORY,
	WHY_USUAL,
	WHY_UNUSUAL,
};

/* What threads have in common if they share their habits. */
long why_habits__key(const struct model_thread *thread);

/* Whether such threads spend their time at the place of @wait, apart from that wait itself. */
bool why_habits__is_usual_place(struct why *why, const struct model_thread *thread,
				const struct model_interval *wait);

/* Whether some such thread was there for nearly all the time that @thread is seen. */
bool why_habits__is_constant(struct why *why, const struct model_thread *thread,
			     const struct model_interval *wait);

/* How @ns compares with their waits at the place of @wait. */
enum why_oddness why_habits__compare(struct why *why, const struct model_thread *thread,
				     const struct model_interval *wait, u64 ns);

/* Likewise for the time from @first to @last, whose waits are parts of it and so no history. */
enum why_oddness why_habits__compare_series(struct why *why, const struct model_thread *thread,
					    const struct model_interval *first,
					    const struct model_interval *last);

/* How @ns compares with an array of lengths, which is in order and has that one too. */
enum why_oddness why_lengths__compare(const struct strbuf *lengths, u64 ns);

/* A mix of short waits counts as this many. */
#define WHY_MIX_WAITS	4

#endif /* __PERF_SNAPSHOT_WHY_HABITS_H */
