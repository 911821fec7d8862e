/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rows of a timeline: one for each CPU, and two for each thread. Calls must come in
 * order of time. The readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_ANALYZE_TIMELINE_ROWS_H
#define __PERF_SNAPSHOT_ANALYZE_TIMELINE_ROWS_H

#include "util/hashmap.h"
#include "snapshot/analyze/trace-json.h"

struct thread;

#define SNAPSHOT_COMM_LEN	16

struct snapshot_thread_row {
	/* Its scheduling state is the outermost slice, and its sampled stack lies under it. */
	struct snapshot_track track;
	struct snapshot_track calls;	/* from AUX trace */
	const char *state;		/* NULL if not known */
	u64 seen;			/* when it was last known to run */
	u64 sampled;			/* the time of the stack that is open */
	u64 period;			/* and how long it stands for */
	struct snapshot_cpu_row *cpu;	/* that it is on */
	bool timeless;			/* its AUX trace has no times */
	char comm[SNAPSHOT_COMM_LEN];	/* the name that it was last given */
};

struct snapshot_cpu_row {
	struct snapshot_track track;		/* a slice for each turn on it */
	struct snapshot_thread_row *thread;	/* NULL if idle, or not known */
	u64 since;				/* when this turn began */
};

struct snapshot_timeline_rows {
	struct snapshot_track top;	/* for what concerns the whole file */
	struct hashmap threads;		/* from a tid to its row */
	struct hashmap cpus;		/* from a CPU number to its row */
	u64 nr_arrows;			/* that have been drawn */
	int err;			/* the first error */
};

void snapshot_timeline_rows__init(struct snapshot_timeline_rows *rows, FILE *fp);

/* Close every slice at @end, end the output, and free the rows. */
void snapshot_timeline_rows__exit(struct snapshot_timeline_rows *rows, u64 end);

/* Find or add a row. Returns NULL for the idle task, which is on all CPUs at once. */
struct snapshot_thread_row *snapshot_timeline_rows__thread(struct snapshot_timeline_rows *rows,
							   struct thread *thread);

/* Find or add a row. Returns NULL for -1. */
struct snapshot_cpu_row *snapshot_timeline_rows__cpu(struct snapshot_timeline_rows *rows, int cpu);

/* @row is NULL for nobody, and @cpu if that is not known. */
void snapshot_timeline_rows__run(struct snapshot_timeline_rows *rows,
				 struct snapshot_thread_row *row,
				 struct snapshot_cpu_row *cpu, u64 time);

/* A thread leaves its CPU. @state is NULL if it is dead. */
void snapshot_timeline_rows__stop(struct snapshot_timeline_rows *rows,
				  struct snapshot_thread_row *row, const char *state, u64 time);

void snapshot_timeline_rows__wake(struct snapshot_timeline_rows *rows,
				  struct snapshot_thread_row *row, u64 time);

/* Draw @names, leaf first, for @period. What it shares with the sample before it stays open. */
void snapshot_timeline_rows__stack(struct snapshot_timeline_rows *rows,
				   struct snapshot_thread_row *row,
				   const char *const *names, unsigned int nr, u64 time, u64 period);

/* Draw a call or a return from AUX trace. */
void snapshot_timeline_rows__branch(struct snapshot_timeline_rows *rows,
				    struct snapshot_thread_row *row,
				    const char *from, const char *to, bool call, u64 time);

#endif /* __PERF_SNAPSHOT_ANALYZE_TIMELINE_ROWS_H */
