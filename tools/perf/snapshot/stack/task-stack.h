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

#define SNAPSHOT_CHAIN_MAX	127

/* How much is taken of the stack of a thread that runs. */
#define SNAPSHOT_TASK_STACK_SAMPLED	(60 * 1024)

/**
 * struct snapshot_chain - The frames of one stack
 * @nr: how many
 * @ips: the innermost first
 */
struct snapshot_chain {
	u64 nr;
	u64 ips[SNAPSHOT_CHAIN_MAX];
};

/**
 * struct snapshot_task_stack - Those
 * @pid: the process
 * @tid: the thread
 * @tracepoint: -1, or a descriptor. Closing it is slow, so the owner does that last.
 * @time: by rdclock()
 * @kernel: its frames there, if it was running
 * @user: likewise by frame pointers; or else just its address
 * @kernel_text: its /proc/PID/stack, if it was not running
 * @regs: in user space
 * @size: how much there is of @stack
 * @stack: from the stack pointer on
 */
struct snapshot_task_stack {
	pid_t pid, tid;
	int tracepoint;
	u64 time;
	struct snapshot_chain kernel, user;
	char kernel_text[8192];
	struct snapshot_registers regs;
	size_t size;
	u8 stack[256 * 1024];
};

/*
 * @task has its process and thread, no tracepoint, and zeroes. One that waits for a CPU can be
 * seen only once it has one, which is waited for until @deadline, by rdclock().
 */
bool snapshot_task_stack__take(struct snapshot_task_stack *task, u64 deadline);

/* Turn the names of the kernel's frames into addresses. */
void snapshot_task_stack__kernel_frames(struct snapshot_task_stack *task);

/*
 * Walk the user stack of a process that is alive, with at most @room for unwind tables and their
 * rules. It takes libdw, and an architecture whose frames are known.
 */
void snapshot_task_stack__user_frames(struct snapshot_task_stack *task, u64 room);

#endif /* __PERF_SNAPSHOT_STACK_TASK_STACK_H */
