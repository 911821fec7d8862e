/* SPDX-License-Identifier: GPL-2.0 */
/* What kind of call a wait is in, and whether its thread had anything to do. */
#ifndef __PERF_SNAPSHOT_WHY_WAITS_H
#define __PERF_SNAPSHOT_WHY_WAITS_H

#include "snapshot/why/cause.h"

enum why_syscall {
	WHY_CALL_OTHER,		/* or there is no stack */
	WHY_CALL_SLEEP,		/* nothing but time or a signal ends it */
	WHY_CALL_FUTEX,
	WHY_CALL_CHILD,
	WHY_CALL_ACCEPT,
	WHY_CALL_EVENT_LOOP,
	WHY_CALL_POLL,
	WHY_CALL_SOCKET,	/* it receives or connects */
	WHY_CALL_PIPE,		/* it reads */
	WHY_CALL_FULL,		/* it writes, and there is no room */
	WHY_CALL_INPUT,		/* it waits for a terminal or a signal */
};

enum why_syscall why_waits__call(const struct model *model, const struct model_interval *wait);

/* Whether @interval has waits of which a signal could have woken the thread. */
static inline bool why_waits__is_sleep(const struct model_interval *interval)
{
	return interval->waiting && (interval->state == SNAPSHOT_STATE_SLEEPING ||
				     interval->state == SNAPSHOT_STATE_PARKED);
}

/* Whether the thread had work, and could not go on with it. */
bool why_waits__is_prevented(struct why *why, const struct model_thread *thread,
			     const struct model_interval *wait);

/* Whether the thread was waiting for new work. A loop that sleeps between its turns is. */
bool why_waits__is_idle(struct why *why, const struct model_thread *thread,
			const struct model_interval *wait);

#endif /* __PERF_SNAPSHOT_WHY_WAITS_H */
