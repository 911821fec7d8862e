/* SPDX-License-Identifier: GPL-2.0 */
/* Who had each CPU. */
#ifndef __PERF_SNAPSHOT_MODEL_CPUS_H
#define __PERF_SNAPSHOT_MODEL_CPUS_H

#include "snapshot/model/model.h"

/* Takes a thread, or NULL for the idle task, and for how long it had the CPU. */
typedef void (*model_cpu_user_fn)(void *arg, struct model_thread *thread, u64 ns);

/* List who had @cpu, which may be -1: by the switches if those are whole, or else by the clock. */
void model__list_cpu_users(const struct model *model, int cpu, u64 from, u64 to,
			   model_cpu_user_fn fn, void *arg);

/* Whether the file would have every tick of @cpu in that time. With -1, of every CPU. */
bool model__has_all_ticks(const struct model *model, int cpu, u64 from, u64 to);

/* The CPU in whose queue a thread was during @interval, or -1. */
static inline int model_interval__queue(const struct model_interval *interval)
{
	/* One that was preempted stays in that CPU's queue, wherever it goes on. */
	return interval->preempted || interval->cpu < 0 ? interval->last_cpu : interval->cpu;
}

/* All threads of all processes that have one name. */
struct model_rival {
	struct model_thread *thread;	/* the one that had most, or NULL if nobody had any */
	unsigned int nr_threads;
	u64 ns;
};

/* The program that had the CPU most while @waiter was runnable, in that array of intervals. */
struct model_rival model__find_rival(const struct model *model, const struct model_thread *waiter,
				     const struct strbuf *pieces);

/*
 * The time of that kind which the kernel has counted for the CPUs of @pieces, an array of
 * intervals. A reading covers a second, so this is the most that can lie within them.
 */
u64 model__counted(const struct model *model, enum snapshot_counted_kind kind,
		   const struct strbuf *pieces);

/* Whether a thread was runnable throughout @interval, while its CPUs had next to nothing to do. */
bool model__had_idle_cpu(const struct model *model, const struct model_interval *interval);

#endif /* __PERF_SNAPSHOT_MODEL_CPUS_H */
