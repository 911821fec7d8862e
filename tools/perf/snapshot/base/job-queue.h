/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that runs jobs in turn. Any thread may add, count and collect jobs. */
#ifndef __PERF_SNAPSHOT_BASE_JOB_QUEUE_H
#define __PERF_SNAPSHOT_BASE_JOB_QUEUE_H

#include <linux/list.h>

#include "util/mutex.h"
#include "snapshot/base/thread.h"

struct snapshot_job_queue;

/**
 * struct snapshot_job_ops - What a queue's thread does
 * @thread_name: as ps shows it
 * @run: does one job, without the lock. The job still counts as queued.
 * @between: called after each job and each wake-up. It returns how long the thread may
 *	sleep. A queue that is stopping ends only once that is SNAPSHOT_FOREVER.
 */
struct snapshot_job_ops {
	const char *thread_name;
	void (*run)(struct snapshot_job_queue *queue, struct list_head *job);
	u64 (*between)(struct snapshot_job_queue *queue);
};

/* Jobs, and their thread. */
struct snapshot_job_queue {
	const struct snapshot_job_ops *ops;	/* NULL until it is started */
	struct snapshot_thread thread;
	struct mutex lock;	/* guards @todo and @done. No other is taken under it. */
	struct list_head todo;			/* oldest first. The first is being run. */
	struct list_head done;			/* have been run, and await collection */
};

typedef bool (*snapshot_job_match_fn)(const struct list_head *job, const void *arg);

/* Start the thread. snapshot_job_queue__stop() is due even if this fails. */
int snapshot_job_queue__start(struct snapshot_job_queue *queue, const struct snapshot_job_ops *ops);

/* Run what is left, and end the thread. @uncollected gets the jobs that nobody has collected. */
void snapshot_job_queue__stop(struct snapshot_job_queue *queue, struct list_head *uncollected);

/* @job is taken off any list that it is on. */
void snapshot_job_queue__add(struct snapshot_job_queue *queue, struct list_head *job);

/* Count the jobs that are yet to finish. @match, if given, picks some under the lock. */
unsigned int snapshot_job_queue__count(struct snapshot_job_queue *queue,
				       snapshot_job_match_fn match, const void *arg);

/* The oldest job that has been run, which is the caller's again; or NULL. */
struct list_head *snapshot_job_queue__collect(struct snapshot_job_queue *queue);

bool snapshot_job_queue__idle(struct snapshot_job_queue *queue);

#endif /* __PERF_SNAPSHOT_BASE_JOB_QUEUE_H */
