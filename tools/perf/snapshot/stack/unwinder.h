/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-stack process, which finds the stack of the thread that a trigger is about. It
 * is a process so that nothing of the recorder's waits on that thread's memory or files.
 */
#ifndef __PERF_SNAPSHOT_STACK_UNWINDER_H
#define __PERF_SNAPSHOT_STACK_UNWINDER_H

#include "snapshot/stack/task-stack.h"

/**
 * struct snapshot_unwinder - That process
 * @pid: or 0 if there is none
 * @sock: to ask it on
 */
struct snapshot_unwinder {
	pid_t pid;
	int sock;
};

/**
 * struct snapshot_stack - Its answer
 * @time: at which the thread was seen, by rdclock()
 * @cpu: that it was last on
 * @kernel: its frames there
 * @user: and in its program
 */
struct snapshot_stack {
	u64 time, cpu;
	struct snapshot_chain kernel, user;
};

/* An answer is waited for until this long after the question. */
#define SNAPSHOT_STACK_WAIT_NS	2000000000ULL

/**
 * snapshot_unwinder__start() - fork it, before there is any thread
 * @unwinder: all zeroes
 *
 * Return: 0, or a negative errno.
 */
int snapshot_unwinder__start(struct snapshot_unwinder *unwinder);

/* If it has died, start another. For the main thread, every so often. */
void snapshot_unwinder__revive(struct snapshot_unwinder *unwinder);

/**
 * snapshot_unwinder__stop() - end it
 * @unwinder: need not have been started
 */
void snapshot_unwinder__stop(struct snapshot_unwinder *unwinder);

/**
 * snapshot_unwinder__ask() - have it look at a thread now, and do not wait
 * @unwinder: need not have been started
 * @pid: the process
 * @tid: the thread
 * @is_victim: of a trigger. Those are looked at even if many others hang.
 *
 * Return: A descriptor for the answer, or -1.
 */
int snapshot_unwinder__ask(const struct snapshot_unwinder *unwinder, pid_t pid, pid_t tid,
			   bool is_victim);

/**
 * snapshot_stack__receive() - wait for an answer
 * @stack: gets it
 * @fd: from snapshot_unwinder__ask(). It stays the caller's.
 * @asked: when, by rdclock()
 *
 * Return: Whether there is one.
 */
bool snapshot_stack__receive(struct snapshot_stack *stack, int fd, u64 asked);

#endif /* __PERF_SNAPSHOT_STACK_UNWINDER_H */
