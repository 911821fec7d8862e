/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The wait filter keeps the long waits, with both stacks, however many short ones there are. It
 * is the patched kernel's sched_wait PMU, or else a BPF program. Both follow wait-rules.h.
 */
#ifndef __PERF_SNAPSHOT_STALL_WAIT_FILTER_H
#define __PERF_SNAPSHOT_STALL_WAIT_FILTER_H

#include <errno.h>
#include <linux/compiler.h>

#include "snapshot/events/stall-profile.h"
#include "snapshot/file/stall-tables.h"
#include "snapshot/stall/wait-rules.h"

struct strbuf;

/**
 * struct snapshot_wait_filter - What each kind begins with. The main thread opens and closes it
 * @kind: which
 * @bytes: of memory that it takes
 * @untracked: counts the times that a thread found no room. Read it atomically.
 * @noted_fd: in BPF, that map of socket-waking.h
 * @sockets_fd: likewise
 * @address6_offset: and that variable
 * @connect: is given the descriptor of one of its events on one CPU. May be NULL.
 * @list: appends a struct snapshot_wait_task for each thread, and gives the time in their clock.
 *	Any thread may call it.
 * @close: frees it
 */
struct snapshot_wait_filter {
	enum snapshot_wait_filter_kind kind;
	u64 bytes;
	const __u64 *untracked;
	int noted_fd, sockets_fd;
	u32 *address6_offset;
	int (*connect)(struct snapshot_wait_filter *filter, enum snapshot_role role, int cpu,
		       int fd);
	int (*list)(struct snapshot_wait_filter *filter, struct strbuf *tasks, u64 *now);
	void (*close)(struct snapshot_wait_filter *filter);
};

/* These return NULL if the kernel or the privileges do not allow it. */
struct snapshot_wait_filter *snapshot_wait_filter__new_pmu(void);

/*
 * @finish_switch is the name that finish_task_switch() has in this kernel. With @twins, there are
 * events for long waits and for whole stacks too.
 */
#ifdef HAVE_BPF_SKEL
struct snapshot_wait_filter *snapshot_wait_filter__new_bpf(const char *finish_switch, bool twins);
#else
static inline struct snapshot_wait_filter *
snapshot_wait_filter__new_bpf(const char *finish_switch __maybe_unused, bool twins __maybe_unused)
{
	return NULL;
}
#endif

/* How many threads to make room for: several times as many as there are now. */
unsigned int snapshot_wait_filter__max_tasks(void);

#endif /* __PERF_SNAPSHOT_STALL_WAIT_FILTER_H */
