/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading processes from /proc. Reading a process's mappings waits for as long as that holds
 * its mmap lock, so only the perf-scan thread does.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_PROC_H
#define __PERF_SNAPSHOT_HISTORY_PROC_H

#include "util/machine.h"
#include "util/strbuf.h"
#include "util/tool.h"

struct snapshot_proc {
	struct perf_tool tool;	/* for perf's code that makes up records */
	struct machine machine;	/* for the same code. Its records have no trailer. */
	bool mmap_data;		/* data mappings are wanted */
	struct strbuf records;	/* of the last process, each padded to 8 bytes */
	bool mapped;		/* some of @records are mappings */
};

int snapshot_proc__init(struct snapshot_proc *proc);
void snapshot_proc__exit(struct snapshot_proc *proc);

/* A perf_tool callback, which adds a record that perf has made up to the reader's. */
int snapshot_proc__keep(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine);

/*
 * Make the records that describe a process, its leader's FORK first. Returns -ESRCH if it is gone,
 * and -ETIME if it began before @born_after, in clock ticks since boot.
 */
int snapshot_proc__read(struct snapshot_proc *proc, pid_t pid, u64 born_after);

/* Add a pid_t to @pids for each process. */
void snapshot_proc__list(struct strbuf *pids);

/* Changes when a process runs, up to SNAPSHOT_TICK_MAX_NS late. It is 0 if that is gone. */
u64 snapshot_proc__cpu_time(pid_t pid);

#define SNAPSHOT_TICK_MAX_NS	(20 * NSEC_PER_MSEC)

#endif /* __PERF_SNAPSHOT_HISTORY_PROC_H */
