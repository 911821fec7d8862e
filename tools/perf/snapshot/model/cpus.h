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

/* Whether a thread was runnable throughout @interval, while its CPUs had next to nothing to do. */
bool model__had_idle_cpu(const struct model *model, const struct model_interval *interval);

#endif /* __PERF_SNAPSHOT_MODEL_CPUS_H */
