/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Waits for locks. A lock is no cause by itself: such a wait is explained by whoever held it, and
 * that need not be the thread that ends the wait.
 */
#ifndef __PERF_SNAPSHOT_WHY_LOCKS_H
#define __PERF_SNAPSHOT_WHY_LOCKS_H

#include "snapshot/why/cause.h"

/* One thread wakes another from a lock, so it has changed hands. */
struct why_handover {
	u64 time;
	struct model_thread *waiter, *waker;
};

extern const char *const why_futex_functions[], *const why_kernel_lock_functions[],
	*const why_file_lock_functions[], *const why_mutex_functions[];

static inline bool why_locks__is_futex(const struct model_sample *sample)
{
	return model_sample__is_in(sample, why_futex_functions);
}

static inline bool why_locks__is_awaited(const struct model_sample *sample)
{
	return why_locks__is_futex(sample) ||
	       model_sample__is_in(sample, why_kernel_lock_functions) ||
	       model_sample__is_in(sample, why_file_lock_functions);
}

/* A futex is also what idle threads wait on. Only the program's frames tell a lock from that. */
static inline bool why_locks__is_mutex(const struct model_sample *sample)
{
	return why_locks__is_futex(sample) && model_sample__calls(sample, why_mutex_functions);
}

/* Whether @thread was spinning for a lock in @interval. If so, @spin gets all of that time. */
bool why_locks__find_spin(struct why *why, const struct model_thread *thread,
			  const struct model_interval *interval, struct why_span *spin);

/* What tells the lock that @sample waits for from others: an address, or else a stack. Or 0. */
u64 why_locks__id(const struct model_sample *sample);

/* Note when each futex changed hands. */
void why_locks__find_handovers(struct why *why);

/* Those of the futex that @waiter waits for, in order; or NULL. */
const struct strbuf *why_locks__handovers(struct why *why, const struct model_sample *waiter);

#endif /* __PERF_SNAPSHOT_WHY_LOCKS_H */
