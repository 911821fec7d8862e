/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a flight recorder may have done with a tracepoint's hit, in place of a sample.
 */
#ifndef _KERNEL_EVENTS_SNAPSHOT_TRACEPOINT_H
#define _KERNEL_EVENTS_SNAPSHOT_TRACEPOINT_H

#include <linux/jump_label.h>
#include <linux/perf_event.h>
#include <linux/sched.h>

/* On while any event ignores a process, or any deadline exists. */
DECLARE_STATIC_KEY_FALSE(perf_snapshot_tracepoint_key);

int perf_event_ignore_process(struct perf_event *event, unsigned long pid);

#ifdef CONFIG_PERF_SNAPSHOT_DEADLINE

void perf_deadline_event_release(struct perf_event *event);
bool __perf_deadline_hit(struct perf_event *event, const struct deadline_binding *binding,
			 const struct perf_raw_record *raw, struct pt_regs *regs);

static __always_inline bool
perf_deadline_hit(struct perf_event *event, const struct perf_raw_record *raw, struct pt_regs *regs)
{
	const struct deadline_binding *binding;

	binding = rcu_dereference_sched((event->parent ?: event)->deadline);
	return binding && __perf_deadline_hit(event, binding, raw, regs);
}

#else

static inline void perf_deadline_event_release(struct perf_event *event) { }

static inline bool
perf_deadline_hit(struct perf_event *event, const struct perf_raw_record *raw, struct pt_regs *regs)
{
	return false;
}

#endif /* CONFIG_PERF_SNAPSHOT_DEADLINE */

#ifdef CONFIG_PERF_SNAPSHOT

void perf_snapshot_tracepoint_release(struct perf_event *event);

/* For a hit that has passed the event's filter. Returns true if no more is to be done. */
static __always_inline bool
perf_snapshot_takes_hit(struct perf_event *event, const struct perf_raw_record *raw,
			struct pt_regs *regs)
{
	pid_t mark;

	if (!static_branch_unlikely(&perf_snapshot_tracepoint_key))
		return false;

	mark = ~current->tgid;
	if (unlikely(READ_ONCE(event->ignored[0]) == mark ||
		     READ_ONCE(event->ignored[1]) == mark) && in_task())
		return true;

	return perf_deadline_hit(event, raw, regs);
}

#else

static inline void perf_snapshot_tracepoint_release(struct perf_event *event) { }

static inline bool
perf_snapshot_takes_hit(struct perf_event *event, const struct perf_raw_record *raw,
			struct pt_regs *regs)
{
	return false;
}

#endif /* CONFIG_PERF_SNAPSHOT */

#endif /* _KERNEL_EVENTS_SNAPSHOT_TRACEPOINT_H */
