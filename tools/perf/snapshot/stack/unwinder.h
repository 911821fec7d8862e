/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-stack process, which finds the stack of the thread that a trigger is about, and does
 * whatever else looks into other processes. It is a process so that nothing of the recorder's
 * waits on their memory or files.
 */
#ifndef __PERF_SNAPSHOT_STACK_UNWINDER_H
#define __PERF_SNAPSHOT_STACK_UNWINDER_H

#include "snapshot/stack/task-stack.h"

struct snapshot_unwinder {
	pid_t pid;	/* or 0 if there is none */
	int sock;	/* to ask it on */
	/* What snapshot_unwinder__inspect() runs, or NULL. The owner sets it before the start. */
	void (*inspect)(int fd, pid_t pid, u64 time);
};

/* The answer of perf-stack. */
struct snapshot_stack {
	u64 time;			/* at which the thread was seen, by rdclock() */
	u64 cpu;			/* that it was last on */
	struct snapshot_chain kernel;
	struct snapshot_chain user;
};

/* An answer is waited for until this long after the question. */
#define SNAPSHOT_STACK_WAIT_NS	2000000000ULL

/* Fork perf-stack. The caller must have no other thread yet. */
int snapshot_unwinder__start(struct snapshot_unwinder *unwinder);

/* Restart perf-stack if it has died. The main thread calls this every so often. */
void snapshot_unwinder__revive(struct snapshot_unwinder *unwinder);

void snapshot_unwinder__stop(struct snapshot_unwinder *unwinder);

/*
 * Have it look at a thread now, and return a descriptor for the answer, or -1. A trigger's victim
 * is looked at even if many others hang. If that is a @goroutine which has left its thread, the
 * stack is the goroutine's.
 */
int snapshot_unwinder__ask(const struct snapshot_unwinder *unwinder, pid_t pid, pid_t tid,
			   bool is_victim, u64 goroutine);

/* Have a child of it call @unwinder->inspect(). Returns a descriptor for the answer, or -1. */
int snapshot_unwinder__inspect(const struct snapshot_unwinder *unwinder, pid_t pid, u64 time);

/* Wait for that to end, for as long as for a stack. Returns the file that it wrote to, or -1. */
int snapshot_inspection__receive(int fd, u64 asked);

/* Wait for the answer to a question from the time @asked, by rdclock(). @fd stays the caller's. */
bool snapshot_stack__receive(struct snapshot_stack *stack, int fd, u64 asked);

#endif /* __PERF_SNAPSHOT_STACK_UNWINDER_H */
