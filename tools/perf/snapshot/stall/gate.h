/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The gate keeps the long waits, with both stacks, however many short ones there are. It is
 * the patched kernel's own, or a BPF program if that can be had, or else a thread that reads
 * every context switch. The main thread opens and closes it.
 */
#ifndef __PERF_SNAPSHOT_STALL_GATE_H
#define __PERF_SNAPSHOT_STALL_GATE_H

#include <errno.h>
#include <linux/compiler.h>

#include "snapshot/events/stall-profile.h"
#include "snapshot/stall/gate-rules.h"

struct evlist;
struct evsel;
struct snapshot;
struct snapshot_capture;
struct snapshot_gate;
struct strbuf;

/**
 * struct snapshot_gate_ops - One kind of gate
 * @kind: an enum snapshot_gate_kind
 * @connect: is given a descriptor of one of the events of its samples, its role and the CPU.
 *	NULL if it needs none.
 * @start: begins, once the recorded events are open. May be NULL.
 * @pause: is told whether the user has disabled the events. May be NULL.
 * @look: appends to a table a struct snapshot_gate_task for each thread, and to a snapshot
 *	the samples that are not in the rings. It gives the time in the table's clock. Any
 *	thread may call it. It returns 0, or a negative errno.
 * @close: frees it
 */
struct snapshot_gate_ops {
	u64 kind;
	int (*connect)(struct snapshot_gate *gate, enum snapshot_role role, int cpu, int fd);
	int (*start)(struct snapshot_gate *gate, struct snapshot_capture *capture,
		     struct evlist *recorded);
	void (*pause)(struct snapshot_gate *gate, bool paused);
	int (*look)(struct snapshot_gate *gate, struct strbuf *tasks, struct snapshot *snapshot,
		    u64 *now);
	void (*close)(struct snapshot_gate *gate);
};

/**
 * struct snapshot_gate - What each kind begins with
 * @ops: its kind
 * @bytes: that it takes, or will
 * @untracked: counts the times that a thread found no room. Read it atomically.
 */
struct snapshot_gate {
	const struct snapshot_gate_ops *ops;
	u64 bytes;
	const __u64 *untracked;
};

/**
 * snapshot_gate__new_kernel() - have the sched_wait PMU keep accounts
 *
 * Return: The gate, or NULL if the kernel or the privileges do not allow it.
 */
struct snapshot_gate *snapshot_gate__new_kernel(void);

#ifdef HAVE_BPF_SKEL
/**
 * snapshot_gate__new_bpf() - load the program, and attach it
 * @finish_switch: the name of finish_task_switch() in this kernel
 *
 * Return: The gate, or NULL if the kernel or the privileges do not allow it.
 */
struct snapshot_gate *snapshot_gate__new_bpf(const char *finish_switch);
#else
static inline struct snapshot_gate *snapshot_gate__new_bpf(const char *finish_switch __maybe_unused)
{
	return NULL;
}
#endif

/**
 * snapshot_gate__new_user() - make the last kind, which opens nothing until it is started
 *
 * Return: The gate, or NULL if the scheduler's tracepoints cannot be found.
 */
struct snapshot_gate *snapshot_gate__new_user(void);

/**
 * snapshot_gate__max_tasks() - choose how many threads a gate has room for
 *
 * Return: Several times as many as there are now.
 */
unsigned int snapshot_gate__max_tasks(void);

#endif /* __PERF_SNAPSHOT_STALL_GATE_H */
