/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Another thread's registers and stack at one instant. The thread is
 * not stopped or signalled, since a system call of its would then fail. For the threads of
 * the perf-stack process, as these may wait for as long as the other's memory is locked.
 */
#ifndef __PERF_SNAPSHOT_STACK_TASK_STACK_H
#define __PERF_SNAPSHOT_STACK_TASK_STACK_H

#include <stdbool.h>
#include <sys/types.h>
#include "snapshot/arch/frame.h"
#include "snapshot/stack/late-calls.h"

#define SNAPSHOT_CHAIN_MAX	127

/* How much is taken of the stack of a thread that runs. */
#define SNAPSHOT_TASK_STACK_SAMPLED	(60 * 1024)

/* The frames of one stack. */
struct snapshot_chain {
	u64 nr;
	u64 ips[SNAPSHOT_CHAIN_MAX];	/* the innermost first */
};

struct snapshot_task_stack {
	pid_t pid;
	pid_t tid;
	int tracepoint;	/* -1, or a descriptor. Closing it is slow, so the owner does that last. */
	u64 time;			/* by rdclock() */
	struct snapshot_chain kernel;	/* its kernel frames, if it was running */
	/* By frame pointers if it was running; else only its address. */
	struct snapshot_chain user;
	char kernel_text[8192];		/* its /proc/PID/stack, if it was not running */
	struct snapshot_registers regs;	/* in user space */
	struct snapshot_call_places probes;	/* at which it may be held up */
	size_t size;			/* how much there is of @stack */
	u8 stack[256 * 1024];		/* from the stack pointer on */
};

/*
 * @task has its process and thread, no tracepoint, and zeroes. One that waits for a CPU can be
 * seen only once it has one, which is waited for until @deadline, by rdclock().
 */
bool snapshot_task_stack__take(struct snapshot_task_stack *task, u64 deadline);

/* Take instead the whole stack of the goroutine at that address, unless it is on a thread. */
bool snapshot_task_stack__take_goroutine(struct snapshot_task_stack *task, u64 goroutine);

/* Turn the names of the kernel's frames into addresses. */
void snapshot_task_stack__kernel_frames(struct snapshot_task_stack *task);

/*
 * Walk the user stack of a process that is alive, with at most @room for unwind tables and their
 * rules. It takes libdw, and an architecture whose frames are known.
 */
void snapshot_task_stack__user_frames(struct snapshot_task_stack *task, u64 room);

#endif /* __PERF_SNAPSHOT_STACK_TASK_STACK_H */
