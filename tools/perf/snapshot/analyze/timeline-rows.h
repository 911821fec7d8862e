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

/**
 * struct snapshot_thread_row - A thread
 * @track: its scheduling state is the outermost slice, and its sampled stack lies under
 *	it
 * @calls: from AUX trace
 * @state: NULL if not known
 * @seen: when it was last known to run
 * @sampled: the time of the stack that is open
 * @period: and how long it stands for
 * @cpu: that it is on
 * @timeless: its AUX trace has no times
 * @comm: the name that it was last given
 */
struct snapshot_thread_row {
	struct snapshot_track track;
	struct snapshot_track calls;
	const char *state;
	u64 seen;
	u64 sampled, period;
	struct snapshot_cpu_row *cpu;
	bool timeless;
	char comm[SNAPSHOT_COMM_LEN];
};

/**
 * struct snapshot_cpu_row - A CPU
 * @track: a slice for each turn on it
 * @thread: NULL if idle, or not known
 * @since: when this turn began
 */
struct snapshot_cpu_row {
	struct snapshot_track track;
	struct snapshot_thread_row *thread;
	u64 since;
};

/**
 * struct snapshot_timeline_rows - All rows
 * @top: for what concerns the whole file
 * @threads: an id map of them
 * @cpus: likewise
 * @nr_arrows: that have been drawn
 * @err: the first
 */
struct snapshot_timeline_rows {
	struct snapshot_track top;
	struct hashmap threads, cpus;
	u64 nr_arrows;
	int err;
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
