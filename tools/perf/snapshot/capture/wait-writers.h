/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CAPTURE_WAIT_WRITERS_H
#define __PERF_SNAPSHOT_CAPTURE_WAIT_WRITERS_H

#include <sched.h>

#include "util/mutex.h"
#include "snapshot/base/clock.h"
#include "snapshot/base/thread.h"

/* Stands for every CPU at once. */
#define SNAPSHOT_ANY_CPU	(-1)

/* Tells when the ring writers that were in flight on a CPU have finished. */
struct snapshot_wait_writers {
	struct snapshot_thread thread;
	int progress_fd;
	int nr_cpus;
	cpu_set_t *allowed, *one;
	size_t set_size;
	u64 ticket;
	struct snapshot_visit {
		u64 asked, done;
	} *visits;		/* one for each CPU, then one for all */
	struct mutex scratch_lock;	/* for the page */
	int scratch_fd;			/* an event that serves to wait for grace periods */
	void *scratch_page;
};

int snapshot_wait_writers__init(struct snapshot_wait_writers *writers,
				const struct snapshot_clock *clock);
void snapshot_wait_writers__exit(struct snapshot_wait_writers *writers);

u64 snapshot_wait_writers__ask(struct snapshot_wait_writers *writers, int cpu);
bool snapshot_wait_writers__done(const struct snapshot_wait_writers *writers, int cpu, u64 ticket);
int snapshot_wait_writers__all(struct snapshot_wait_writers *writers);

#endif /* __PERF_SNAPSHOT_CAPTURE_WAIT_WRITERS_H */
