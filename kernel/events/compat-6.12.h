/* SPDX-License-Identifier: GPL-2.0 */
/* What the snapshot sets and the fused path use of Linux 7.3, in terms of 6.12. */
#ifndef _KERNEL_EVENTS_COMPAT_6_12_H
#define _KERNEL_EVENTS_COMPAT_6_12_H

#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/refcount.h>

#define kthread_run_worker		kthread_create_worker

#define hrtimer_setup(timer, fn, clock, mode)					\
	({ struct hrtimer *__t = (timer); hrtimer_init(__t, clock, mode); __t->function = (fn); })

#define hrtimer_setup_on_stack(timer, fn, clock, mode)				\
	({ struct hrtimer *__t = (timer);					\
	   hrtimer_init_on_stack(__t, clock, mode); __t->function = (fn); })

/* An event is never revoked, and is not dead while it has a file. */
#define PERF_EVENT_STATE_REVOKED	PERF_EVENT_STATE_DEAD

/* In struct user_struct. No file of kernel/events/ uses the member of struct mm_struct. */
#define locked_vm			perf_mlock

/* The counts of mappings are atomic_t. */
#define refcount_read(r)	_Generic(*(r), atomic_t : atomic_read, default : refcount_read)(r)
#define refcount_set(r, n)	_Generic(*(r), atomic_t : atomic_set, default : refcount_set)(r, n)

/* These two take no event. core.c calls them without one. */
static __always_inline unsigned long perf_regs_misc(struct pt_regs *regs)
{
	return perf_misc_flags(regs);
}

static __always_inline unsigned long perf_regs_ip(struct pt_regs *regs)
{
	return perf_instruction_pointer(regs);
}

#undef perf_misc_flags
#undef perf_instruction_pointer
#define perf_second_arg(a, b, ...)	((void)(a), (b))
#define perf_misc_flags(...)		perf_regs_misc(perf_second_arg(__VA_ARGS__, __VA_ARGS__))
#define perf_instruction_pointer(...)	perf_regs_ip(perf_second_arg(__VA_ARGS__, __VA_ARGS__))

#endif /* _KERNEL_EVENTS_COMPAT_6_12_H */
