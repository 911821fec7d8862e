/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_ANALYZE_TIMELINE_ROWS_H
#define __PERF_SNAPSHOT_ANALYZE_TIMELINE_ROWS_H

#include "util/hashmap.h"
#include "snapshot/analyze/trace-json.h"

struct thread;

#define SNAPSHOT_COMM_LEN	16

/* A thread's scheduling state is the outermost slice, and its sampled stack lies under it. */
struct snapshot_thread_row {
	struct snapshot_track track;
	struct snapshot_track calls;	/* from AUX trace */
	const char *state;		/* NULL if not known */
	u64 seen;			/* when it was last known to run */
	u64 sampled, period;		/* of the stack that is open */
	struct snapshot_cpu_row *cpu;	/* that it is on */
	bool timeless;			/* its AUX trace has no times */
	char comm[SNAPSHOT_COMM_LEN];
};

struct snapshot_cpu_row {
	struct snapshot_track track;
	struct snapshot_thread_row *thread;	/* NULL if idle, or not known */
	u64 since;
};

struct snapshot_timeline_rows {
	struct snapshot_track top;	/* for what concerns the whole file */
	struct hashmap threads, cpus;
	int err;			/* the first */
};

void snapshot_timeline_rows__init(struct snapshot_timeline_rows *rows, FILE *fp);
void snapshot_timeline_rows__exit(struct snapshot_timeline_rows *rows, u64 end);
struct snapshot_thread_row *snapshot_timeline_rows__thread(struct snapshot_timeline_rows *rows,
							   struct thread *thread);
struct snapshot_cpu_row *snapshot_timeline_rows__cpu(struct snapshot_timeline_rows *rows, int cpu);

void snapshot_timeline_rows__run(struct snapshot_timeline_rows *rows,
				 struct snapshot_thread_row *row,
				 struct snapshot_cpu_row *cpu, u64 time);
void snapshot_timeline_rows__stop(struct snapshot_timeline_rows *rows,
				  struct snapshot_thread_row *row,
				  const char *state, u64 time);
void snapshot_timeline_rows__wake(struct snapshot_timeline_rows *rows,
				  struct snapshot_thread_row *row, u64 time);
void snapshot_timeline_rows__stack(struct snapshot_timeline_rows *rows,
				   struct snapshot_thread_row *row,
				   const char *const *names, unsigned int nr, u64 time, u64 period);
void snapshot_timeline_rows__branch(struct snapshot_timeline_rows *rows,
				    struct snapshot_thread_row *row,
				    const char *from, const char *to, bool call, u64 time);

#endif /* __PERF_SNAPSHOT_ANALYZE_TIMELINE_ROWS_H */
