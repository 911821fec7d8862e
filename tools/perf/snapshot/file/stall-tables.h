/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What --snapshot-stalls adds to a snapshot's description, so that perf snapshot why needs
 * nothing of the machine. Each table is an array of one of these structs. They are in files.
 */
#ifndef __PERF_SNAPSHOT_FILE_STALL_TABLES_H
#define __PERF_SNAPSHOT_FILE_STALL_TABLES_H

#include "snapshot/file/inspection.h"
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
	SNAPSHOT_TABLE_NAMED_FILES,	/* also with --call-graph auto; see names.h */
	SNAPSHOT_TABLE_NAMES,
	SNAPSHOT_TABLE_NAME_TEXT,
	SNAPSHOT_TABLE_COUNTED,
	/* This and the rest: see inspection.h. Each ends with a NUL. */
	SNAPSHOT_TABLE_TEXTS,
	SNAPSHOT_TABLE_TASKS,
	SNAPSHOT_TABLE_BLOCKERS,
	SNAPSHOT_TABLE_LISTENERS,
	SNAPSHOT_TABLE_FILE_LOCKS,
	SNAPSHOT_TABLE_CGROUPS,
	SNAPSHOT_TABLE_LIMITS,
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

/* How the file was recorded. Its table has one row. */
struct snapshot_profile {
	u64 filter;	/* what kept the long waits, an enum snapshot_wait_filter_kind */
	u64 pid;	/* the recorder */
	u64 time;	/* at which the threads were looked at */
	u64 untracked;	/* how often a thread found no room in the wait filter */
	u64 quotas_read;	/* when all CPU quotas were last read, or 0 */
	u64 other_pids;	/* 1 if the recorder was in a pid namespace */
	u64 quotas_since;	/* throttlings from before this have been forgotten */
};

/* A kernel function that tells what a stack is about. */
struct snapshot_kernel_func {
	u64 start;
	u64 size;
	char name[48];	/* as in kallsyms */
};

/* The kernel's own encoding of a device's numbers. */
#define SNAPSHOT_MINOR_BITS	20

/* A block device. */
struct snapshot_device {
	u64 dev;	/* as tracepoints have it */
	char name[32];	/* as in /proc/partitions */
};

/* A cgroup was held back by its CPU quota. */
struct snapshot_throttling {
	u64 from;	/* the reading of its counter before the throttling */
	u64 to;		/* the reading after it */
	u64 ns;		/* for how long, summed over the CPUs */
	/* The most on any one CPU: a period for each throttling; or 0 if that is not known. */
	u64 most_ns;
	u64 period;	/* of the quota, or 0 if that is not known */
	char cgroup[224];	/* its path, or the end of that */
};

/* A thread that was in a throttled cgroup, or below it. */
struct snapshot_throttled {
	u32 tid;
	u32 row;	/* of the throttling, counting from 0 */
};

enum snapshot_counted_kind {
	SNAPSHOT_COUNTED_STOLEN = 1,	/* from a CPU, by a hypervisor */
	SNAPSHOT_COUNTED_INTERRUPTS,	/* a CPU's hard ones, on a kernel that times them */
	SNAPSHOT_COUNTED_BUSY,		/* a block device had requests */
};

/* Time that the kernel has counted between two readings. */
struct snapshot_counted {
	u64 to, from;
	u64 ns;
	u32 kind;	/* an enum snapshot_counted_kind */
	u32 id;		/* the CPU, or the device as tracepoints have it */
};

/* An event whose user stacks were to be whole. Those that are not end as cut-short.h says. */
struct snapshot_unwound {
	u32 event;	/* its place among the file's, from 0 */
	u32 stack_size;	/* how many bytes of each stack were copied */
};

#endif /* __PERF_SNAPSHOT_FILE_STALL_TABLES_H */
