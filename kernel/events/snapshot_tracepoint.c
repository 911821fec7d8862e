// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping a recorder's own doings out of the tracepoints that it records.
 */

#include <linux/pid.h>

#include "snapshot_tracepoint.h"

DEFINE_STATIC_KEY_FALSE(perf_snapshot_tracepoint_key);

static bool is_tracepoint(const struct perf_event *event)
{
#ifdef CONFIG_EVENT_TRACING
	return event->tp_event;
#else
	return false;
#endif
}

int perf_event_ignore_process(struct perf_event *event, unsigned long pid)
{
	struct task_struct *task;
	pid_t mark;

	if (!is_tracepoint(event) || event->hw.target)
		return -EOPNOTSUPP;

	scoped_guard(rcu) {
		task = pid <= INT_MAX ? find_task_by_vpid(pid) : NULL;
		if (!task)
			return -ESRCH;
		mark = ~task->tgid;
	}

	for (unsigned int i = 0; i < ARRAY_SIZE(event->ignored); i++) {
		pid_t old = cmpxchg(&event->ignored[i], 0, mark);

		if (!old && !i)
			static_branch_inc(&perf_snapshot_tracepoint_key);
		if (!old || old == mark)
			return 0;
	}
	return -ENOSPC;
}

/* The event's file is being released. */
void perf_snapshot_tracepoint_release(struct perf_event *event)
{
	perf_deadline_event_release(event);
	if (event->ignored[0])
		static_branch_dec(&perf_snapshot_tracepoint_key);
}
