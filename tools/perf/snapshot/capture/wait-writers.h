/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Learning when the kernel's writers that were in flight on a CPU have finished. The
 * perf-visit thread runs on that CPU to find out.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_WAIT_WRITERS_H
#define __PERF_SNAPSHOT_CAPTURE_WAIT_WRITERS_H

#include <sched.h>

#include "util/mutex.h"
#include "snapshot/base/clock.h"
#include "snapshot/base/thread.h"

/* Stands for every CPU at once. */
#define SNAPSHOT_ANY_CPU	(-1)

/**
 * struct snapshot_wait_writers - The perf-visit thread and its requests
 * @thread: the thread
 * @progress_fd: an eventfd, signalled as requests complete
 * @nr_cpus: the number of possible CPUs
 * @allowed: the CPUs that the thread may run on
 * @one: its scratch mask
 * @set_size: the size of @allowed and of @one
 * @ticket: the last that was given out. Under the capture's lock.
 * @visits: tickets asked for and done, for each CPU and then for all. Accessed
 *	atomically.
 * @scratch_lock: guards @scratch_page
 * @scratch_fd: an event that serves to wait for grace periods
 * @scratch_page: that event's mapping
 */
struct snapshot_wait_writers {
	struct snapshot_thread thread;
	int progress_fd;
	int nr_cpus;
	cpu_set_t *allowed, *one;
	size_t set_size;
	u64 ticket;
	struct snapshot_visit {
		u64 asked, done;
	} *visits;
	struct mutex scratch_lock;	/* guards @scratch_page */
	int scratch_fd;
	void *scratch_page;
};

/* Start the thread. snapshot_wait_writers__exit() is due even if this fails. */
int snapshot_wait_writers__init(struct snapshot_wait_writers *writers,
				const struct snapshot_clock *clock);

void snapshot_wait_writers__exit(struct snapshot_wait_writers *writers);

/*
 * Start waiting for the writers that are now in flight on @cpu, and return a ticket. A request may
 * never complete, so the caller must have a limit. Callers take turns.
 */
u64 snapshot_wait_writers__ask(struct snapshot_wait_writers *writers, int cpu);

bool snapshot_wait_writers__done(const struct snapshot_wait_writers *writers, int cpu, u64 ticket);

/* Wait for the writers on all CPUs, which takes a grace period. */
int snapshot_wait_writers__all(struct snapshot_wait_writers *writers);

#endif /* __PERF_SNAPSHOT_CAPTURE_WAIT_WRITERS_H */
