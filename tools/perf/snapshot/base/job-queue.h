/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_BASE_JOB_QUEUE_H
#define __PERF_SNAPSHOT_BASE_JOB_QUEUE_H

#include <linux/list.h>

#include "util/mutex.h"
#include "snapshot/base/thread.h"

struct snapshot_job_queue;

struct snapshot_job_ops {
	const char *thread_name;
	void (*run)(struct snapshot_job_queue *queue, struct list_head *job);
	u64 (*between)(struct snapshot_job_queue *queue);
};

struct snapshot_job_queue {
	const struct snapshot_job_ops *ops;
	struct snapshot_thread thread;
	struct mutex lock;
	struct list_head todo, done;
};

typedef bool (*snapshot_job_match_fn)(const struct list_head *job, const void *arg);

int snapshot_job_queue__start(struct snapshot_job_queue *queue, const struct snapshot_job_ops *ops);
void snapshot_job_queue__stop(struct snapshot_job_queue *queue, struct list_head *uncollected);
void snapshot_job_queue__add(struct snapshot_job_queue *queue, struct list_head *job);
unsigned int snapshot_job_queue__count(struct snapshot_job_queue *queue,
				       snapshot_job_match_fn match, const void *arg);
struct list_head *snapshot_job_queue__collect(struct snapshot_job_queue *queue);
bool snapshot_job_queue__idle(struct snapshot_job_queue *queue);

#endif /* __PERF_SNAPSHOT_BASE_JOB_QUEUE_H */
