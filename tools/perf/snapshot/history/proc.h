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

/**
 * struct snapshot_proc - A reader
 * @tool: for perf's code that makes up records
 * @machine: likewise. Its records have no trailer.
 * @mmap_data: data mappings are wanted
 * @records: of the last process, each padded to 8 bytes
 * @mapped: some of those are mappings
 */
struct snapshot_proc {
	struct perf_tool tool;
	struct machine machine;
	bool mmap_data;
	struct strbuf records;
	bool mapped;
};

/**
 * snapshot_proc__init() - set it up
 * @proc: the reader
 *
 * Return: 0, or a negative errno.
 */
int snapshot_proc__init(struct snapshot_proc *proc);

/**
 * snapshot_proc__exit() - free it
 * @proc: the reader
 */
void snapshot_proc__exit(struct snapshot_proc *proc);

/**
 * snapshot_proc__keep() - add a record that perf has made up to @records
 * @tool: any
 * @event: the record
 * @sample: not used
 * @machine: the reader's
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_proc__keep(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine);

/**
 * snapshot_proc__read() - make the records that describe a process afresh
 * @proc: gets them, its leader's FORK first
 * @pid: the process
 * @born_after: in clock ticks since boot. An older process is not read.
 *
 * Return: 0, -ESRCH if it is gone, or -ETIME if it is older.
 */
int snapshot_proc__read(struct snapshot_proc *proc, pid_t pid, u64 born_after);

/**
 * snapshot_proc__list() - list all processes
 * @pids: gets a pid_t for each
 */
void snapshot_proc__list(struct strbuf *pids);

/**
 * snapshot_proc__cpu_time() - read a number that changes when a process runs
 * @pid: the process
 *
 * It is up to SNAPSHOT_TICK_MAX_NS late.
 *
 * Return: The number, or 0 if the process is gone.
 */
u64 snapshot_proc__cpu_time(pid_t pid);

#define SNAPSHOT_TICK_MAX_NS	(20 * NSEC_PER_MSEC)

#endif /* __PERF_SNAPSHOT_HISTORY_PROC_H */
