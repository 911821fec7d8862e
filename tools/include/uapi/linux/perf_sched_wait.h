/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The sched_wait PMU: samples of long waits, and compact context switches.
 *
 * See Documentation/userspace-api/perf_sched_wait.rst.
 */
#ifndef _UAPI_LINUX_PERF_SCHED_WAIT_H
#define _UAPI_LINUX_PERF_SCHED_WAIT_H

#include <linux/ioctl.h>
#include <linux/types.h>

/**
 * enum perf_sched_wait_event - The values of the low byte of ``perf_event_attr.config``
 * @PERF_SCHED_WAIT_BLOCKED: A task goes on after it has slept for ``config1``
 *	nanoseconds or more. The period is that time.
 * @PERF_SCHED_WAIT_RUNNABLE: The same for the time that it has waited for a CPU.
 * @PERF_SCHED_WAIT_ACCOUNTS: Samples of the task and of its waker, whose raw data is a
 *	&struct perf_wait. ``config1`` is the threshold. Only accounts whose ``busy`` is
 *	at least the low half of ``config2``, and less than the high half unless that is
 *	0, go to this event; both are microseconds.
 * @PERF_SCHED_WAIT_SWITCHES: A sample of 48 bytes for each context switch and each
 *	waking. Its type must be %PERF_SWITCH_SAMPLE_TYPE.
 */
enum perf_sched_wait_event {
	PERF_SCHED_WAIT_BLOCKED		= 0,
	PERF_SCHED_WAIT_RUNNABLE	= 1,
	PERF_SCHED_WAIT_ACCOUNTS	= 2,
	PERF_SCHED_WAIT_SWITCHES	= 3,
};

#define PERF_SCHED_WAIT_EVENT	0x00000000000000ffULL

/*
 * For accounts: how many waits a second each CPU may sample that are like their threads'
 * last ones, or 0 for no limit. Each other &enum perf_wait_reason has half as many. With a
 * budget, a &struct perf_wait_sums follows the &struct perf_wait.
 */
#define PERF_SCHED_WAIT_BUDGET	0x00000000ffff0000ULL

/**
 * enum perf_wait_kind - What an account was taken for
 * @PERF_WAIT_WAKER: The sample is of whoever wakes the thread.
 * @PERF_WAIT_RESUMED: It is of the thread, where it goes on.
 * @PERF_WAIT_RUNNING: It is of the thread's end. In a list, the thread has a CPU.
 * @PERF_WAIT_ASLEEP: In a list only.
 * @PERF_WAIT_RUNNABLE: Likewise.
 */
enum perf_wait_kind {
	PERF_WAIT_WAKER		= 1,
	PERF_WAIT_RESUMED	= 2,
	PERF_WAIT_RUNNING	= 3,
	PERF_WAIT_ASLEEP	= 4,
	PERF_WAIT_RUNNABLE	= 5,
};

/**
 * struct perf_wait - What a thread has done since it last went on with a sample
 * @kind: An &enum perf_wait_kind.
 * @tid: The thread, in the initial pid namespace.
 * @state: The task state in which it last left its CPU; 0 if it was preempted.
 * @cpu: Which CPU that was.
 * @id: The same in the two samples of one wait; 0 if the waker has none.
 * @since: Where the account begins. This and the next three count back from the sample,
 *	in nanoseconds.
 * @busy: From here the thread did not sleep,
 * @slept: until it left its CPU,
 * @woken: and was made runnable.
 * @waited: How long it slept between @since and @busy.
 * @queued: How long it was runnable between @since and @slept.
 */
struct perf_wait {
	__u32		kind, tid, state, cpu;
	__aligned_u64	id;
	__aligned_u64	since, busy, slept, woken;
	__aligned_u64	waited, queued;
};

/**
 * enum perf_wait_reason - Why a wait has samples. Each but the last has a budget of its own
 * @PERF_WAIT_REPEATED: It is like the thread's last ones, in place and in length.
 * @PERF_WAIT_LONGER: It is over twice as long as those, or one of the thread's first.
 * @PERF_WAIT_ODD: It is in another place, or no signal could have ended it.
 * @PERF_WAIT_STREAK: It ends a series of time-outs.
 * @PERF_WAIT_QUEUED: It was for a CPU.
 * @PERF_WAIT_AWAKE: The thread had been running or runnable for long, or it ends.
 * @PERF_WAIT_SUM: It fills the sum of the waits that had no samples, and stands for
 *	them. This goes by the budget of the first.
 */
enum perf_wait_reason {
	PERF_WAIT_REPEATED	= 1,
	PERF_WAIT_LONGER	= 2,
	PERF_WAIT_ODD		= 3,
	PERF_WAIT_STREAK	= 4,
	PERF_WAIT_QUEUED	= 5,
	PERF_WAIT_AWAKE		= 6,
	PERF_WAIT_SUM		= 7,
};

/**
 * struct perf_wait_sums - What an account has only counted
 * @reason: An &enum perf_wait_reason.
 * @nr_waits: How many sleeps are in its ``waited``.
 * @nr_repeated: How many had no samples for want of budget, and were like the last ones.
 * @nr_unusual: And how many that were not.
 * @threshold: What the threshold for @reason had risen to, in nanoseconds.
 */
struct perf_wait_sums {
	__u32		reason, nr_waits, nr_repeated, nr_unusual;
	__aligned_u64	threshold;
};

/**
 * struct perf_wait_thread - How a thread stands
 * @wait: Its account, as of the list's time.
 * @pid: Its process.
 * @nr_waits: How often it has slept.
 * @longest: The longest of those sleeps.
 */
struct perf_wait_thread {
	struct perf_wait	wait;
	__u32			pid, nr_waits;
	__aligned_u64		longest;
};

/**
 * struct perf_wait_list - A request for the accounts of all threads
 * @size: sizeof(struct perf_wait_list)
 * @nr: In: how many there is room for. Out: how many there are, which may be more.
 * @threads: The address of an array of &struct perf_wait_thread.
 */
struct perf_wait_list {
	__u32		size;
	__u32		nr;
	__aligned_u64	threads;
};

/**
 * define PERF_EVENT_IOC_WAIT_LIST - List the threads, with the waits that have not ended
 *
 * An ioctl on a %PERF_SCHED_WAIT_ACCOUNTS event, which takes a &struct perf_wait_list.
 * Threads that the scheduler has not touched since the PMU came into use are left out.
 *
 * - ``ENOTTY``: the event is of another kind.
 * - ``EINVAL``: the size is not that of the structure.
 * - ``EFAULT``: the structure or the array cannot be read or written.
 */
#define PERF_EVENT_IOC_WAIT_LIST	_IO('$', 0x4d)

/*
 * The sample of a switch is of the task that leaves, and that of a waking is of the
 * waker. It has no data address, and its ADDR field holds the rest instead.
 */
#define PERF_SWITCH_SAMPLE_TYPE	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
				 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)

#define PERF_SWITCH_TID		0x00000000003fffffULL	/* that comes, or is woken */
#define PERF_SWITCH_WAKING	0x0000000000400000ULL
#define PERF_SWITCH_CONTEXT	0x0000000003000000ULL	/* task, softirq, hardirq or NMI */
#define PERF_SWITCH_PRIO	0x00000003fc000000ULL	/* that task's, plus 1 */
#define PERF_SWITCH_PREV_PRIO	0x000003fc00000000ULL	/* of a switch: likewise */
#define PERF_SWITCH_PREV_STATE	0x000ffc0000000000ULL	/* as in sched:sched_switch */
#define PERF_SWITCH_CPU		0x0003fffc00000000ULL	/* of a waking: the task's last */

#endif /* _UAPI_LINUX_PERF_SCHED_WAIT_H */
