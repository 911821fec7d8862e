/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The raw data of the samples that --snapshot-stalls takes of long waits. It is in files,
 * and the BPF program includes this too.
 */
#ifndef __PERF_SNAPSHOT_FILE_WAIT_H
#define __PERF_SNAPSHOT_FILE_WAIT_H

#ifndef __bpf__
#include <linux/types.h>
#endif

/* The names of the wait events. The second has rings of its own, for the longest waits. */
#define SNAPSHOT_WAIT_EVENT		"wait"
#define SNAPSHOT_LONG_WAIT_EVENT	"long-wait"

/* This one has no samples in a file. Its stacks have gone into those of the other two. */
#define SNAPSHOT_WAIT_STACK_EVENT	"wait-stack"

/*
 * While the budget lasts, every wait of this many nanoseconds has its samples, and of shorter
 * ones, one in that time.
 */
#define SNAPSHOT_WAIT_NS		10000000ULL
#define SNAPSHOT_LONG_WAIT_NS		80000000ULL

enum snapshot_wait_kind {
	SNAPSHOT_WAIT_WAKER = 1,	/* the sample is of whoever woke the thread */
	SNAPSHOT_WAIT_RESUMED,		/* the sample is of the thread, as it resumes */
	SNAPSHOT_WAIT_RUNNING,		/* this and the rest: its state at its death or a capture */
	SNAPSHOT_WAIT_ASLEEP,
	SNAPSHOT_WAIT_RUNNABLE,
};

/* Bits of a task's own state, which are not those that sched_switch reports. */
#define SNAPSHOT_TASK_SLEEPS		0x1
#define SNAPSHOT_TASK_BLOCKED		0x2
#define SNAPSHOT_TASK_STOPPED		0x800c	/* by a signal, a tracer or a freezer */
#define SNAPSHOT_TASK_DEAD		0x80
#define SNAPSHOT_TASK_NOLOAD		0x400

/*
 * What a thread has done since it last had such a sample. The four times count back from the
 * sample's, so they hold in any clock.
 */
struct snapshot_wait {
	__u32 kind;	/* an enum snapshot_wait_kind */
	__u32 tid;	/* the thread, in the first pid namespace; or 0 if that is not known yet */
	__u32 state;	/* in which it last left its CPU; 0 if it was preempted */
	__u32 cpu;	/* the CPU that it left */
	__u64 id;	/* the same as in the waker's sample, or 0 if there is none */
	__u64 since;	/* where this account begins */
	__u64 busy;	/* from this time on the thread did not wait */
	__u64 slept;	/* when it left its CPU */
	__u64 woken;	/* when it was made runnable */
	__u64 waited;	/* how long it waited between @since and @busy */
	__u64 queued;	/* how long it was runnable between @since and @slept */
};

/* Why a wait has samples. Each but the last has a budget of its own. */
enum snapshot_wait_reason {
	SNAPSHOT_REASON_REPEATED = 1,	/* it is like the thread's last, in place and in length */
	SNAPSHOT_REASON_LONGER,		/* it is far longer, or one of the thread's first */
	SNAPSHOT_REASON_ODD,		/* it is in another place, or involuntary */
	SNAPSHOT_REASON_STREAK,		/* it ends a series of time-outs */
	SNAPSHOT_REASON_QUEUED,		/* it was for a CPU */
	SNAPSHOT_REASON_AWAKE,		/* the thread had been awake for long, or it ends */
	SNAPSHOT_REASON_SUM,		/* it stands for those that had no samples */
};

/* What was only counted since the thread's last sample. Format 2 does not have this. */
struct snapshot_wait_sums {
	__u32 reason;		/* an enum snapshot_wait_reason */
	__u32 nr_waits;		/* how many are in the wait's @waited */
	__u32 nr_repeated;	/* long ones that the budget had no room for, and were usual */
	__u32 nr_unusual;	/* and that were not */
	__u64 threshold;	/* what that for @reason had risen to */
};

struct snapshot_wait_sample {
	struct snapshot_wait wait;
	struct snapshot_wait_sums sums;
};

/* A sample keeps its system call's first argument only if one of these is on its stack. */
#define SNAPSHOT_FUTEX_FUNCTIONS	"futex_wait*", "futex_do_wait", "futex_lock_pi"

#endif /* __PERF_SNAPSHOT_FILE_WAIT_H */
