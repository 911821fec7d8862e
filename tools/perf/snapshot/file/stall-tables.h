/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What --snapshot-stalls adds to a snapshot's description, so that perf snapshot why needs
 * nothing of the machine. Each table is an array of one of these structs. They are in files.
 */
#ifndef __PERF_SNAPSHOT_FILE_STALL_TABLES_H
#define __PERF_SNAPSHOT_FILE_STALL_TABLES_H

#include "snapshot/file/wait.h"

/* Add to the end. */
enum snapshot_table {
	SNAPSHOT_TABLE_PROFILE,
	SNAPSHOT_TABLE_THREADS,		/* struct snapshot_wait, as of the profile's time */
	SNAPSHOT_TABLE_KERNEL_FUNCS,	/* format 2 has this, and not the three of names.h */
	SNAPSHOT_TABLE_DEVICES,
	SNAPSHOT_TABLE_THROTTLINGS,
	SNAPSHOT_TABLE_THROTTLED,
	SNAPSHOT_TABLE_UNWOUND,		/* also with --call-graph auto */
	SNAPSHOT_TABLE_NAMED_FILES,	/* likewise; see names.h */
	SNAPSHOT_TABLE_NAMES,
	SNAPSHOT_TABLE_NAME_TEXT,
	SNAPSHOT_NR_TABLES,
};

#define snapshot_table__for_each(info, table, row)					\
	for (row = (const void *)(info)->tables[table].buf;				\
	     row && (const char *)(row + 1) <= (info)->tables[table].buf +		\
					       (info)->tables[table].len; row++)

enum snapshot_wait_filter_kind {
	SNAPSHOT_FILTER_NONE,
	SNAPSHOT_FILTER_BPF,
	SNAPSHOT_FILTER_PMU = 3,
	SNAPSHOT_FILTER_SWITCHES,	/* none, but every switch is recorded while they are few */
};

/**
 * struct snapshot_profile - How the file was recorded. Its table has one row
 * @filter: what kept the long waits, an enum snapshot_wait_filter_kind
 * @pid: the recorder
 * @time: at which the threads were looked at
 * @untracked: how often a thread found no room in the wait filter
 * @quotas_read: when the CPU quotas were last read
 * @other_pids: 1 if the recorder was in a pid namespace
 */
struct snapshot_profile {
	u64 filter, pid, time;
	u64 untracked;
	u64 quotas_read;
	u64 other_pids;
};

/**
 * struct snapshot_kernel_func - A kernel function that tells what a stack is about
 * @start: its address
 * @size: in bytes
 * @name: as in kallsyms
 */
struct snapshot_kernel_func {
	u64 start, size;
	char name[48];
};

/* The kernel's own encoding of a device's numbers. */
#define SNAPSHOT_MINOR_BITS	20

/**
 * struct snapshot_device - A block device
 * @dev: as tracepoints have it
 * @name: as in /proc/partitions
 */
struct snapshot_device {
	u64 dev;
	char name[32];
};

/**
 * struct snapshot_throttling - A cgroup was held back by its CPU quota
 * @from: between this reading of its counter
 * @to: and this one
 * @ns: for how long, summed over the CPUs
 * @most_ns: and at most on any one: a period for each time; or 0 if that is not known
 * @period: of the quota; likewise
 * @cgroup: its path, or the end of that
 */
struct snapshot_throttling {
	u64 from, to, ns, most_ns, period;
	char cgroup[224];
};

/**
 * struct snapshot_throttled - A thread that was in such a cgroup, or below it
 * @tid: the thread
 * @row: of the throttling, counting from 0
 */
struct snapshot_throttled {
	u32 tid, row;
};

/**
 * struct snapshot_unwound - An event whose user stacks were to be whole. Those that are not
 *	end as cut-short.h says
 * @event: its place among the file's, from 0
 * @stack_size: how many bytes of each there were to go by
 */
struct snapshot_unwound {
	u32 event, stack_size;
};

#endif /* __PERF_SNAPSHOT_FILE_STALL_TABLES_H */
