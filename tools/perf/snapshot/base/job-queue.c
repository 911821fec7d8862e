// SPDX-License-Identifier: GPL-2.0
/* A thread that runs jobs in turn. */
#include "snapshot/base/job-queue.h"

static struct list_head *first_job(struct snapshot_job_queue *queue)
{
	struct list_head *job;

	mutex_lock(&queue->lock);
	job = list_empty(&queue->todo) ? NULL : queue->todo.next;
	mutex_unlock(&queue->lock);
	return job;
}

static void *run_jobs(void *arg)
{
	struct snapshot_job_queue *queue = arg;

	for (;;) {
		/* This is read before the queue, so that every job added before the stop runs. */
		bool last = snapshot_thread__stopping(&queue->thread);
		struct list_head *job = first_job(queue);
		u64 timeout;

		if (job) {
			queue->ops->run(queue, job);
			mutex_lock(&queue->lock);
			list_move_tail(job, &queue->done);
			mutex_unlock(&queue->lock);
		}

		timeout = queue->ops->between(queue);
		if (job)
			continue;
		if (last && timeout == SNAPSHOT_FOREVER)
			return NULL;
		snapshot_sleep(queue->thread.wake_fd, timeout);
	}
}

int snapshot_job_queue__start(struct snapshot_job_queue *queue, const struct snapshot_job_ops *ops)
{
	queue->ops = ops;
	snapshot_mutex__init(&queue->lock);
	INIT_LIST_HEAD(&queue->todo);
	INIT_LIST_HEAD(&queue->done);
	return snapshot_thread__start(&queue->thread, ops->thread_name, false, run_jobs, queue);
}

void snapshot_job_queue__stop(struct snapshot_job_queue *queue, struct list_head *uncollected)
{
	if (!queue->ops)
		return;

	snapshot_thread__stop(&queue->thread);
	list_splice(&queue->done, uncollected);
	mutex_destroy(&queue->lock);
}

void snapshot_job_queue__add(struct snapshot_job_queue *queue, struct list_head *job)
{
	mutex_lock(&queue->lock);
	list_move_tail(job, &queue->todo);
	mutex_unlock(&queue->lock);
	snapshot_wake(queue->thread.wake_fd);
}

unsigned int snapshot_job_queue__count(struct snapshot_job_queue *queue,
				       snapshot_job_match_fn match, const void *arg)
{
	struct list_head *job;
	unsigned int nr = 0;

	mutex_lock(&queue->lock);
	list_for_each(job, &queue->todo)
		nr += !match || match(job, arg);
	mutex_unlock(&queue->lock);
	return nr;
}

struct list_head *snapshot_job_queue__collect(struct snapshot_job_queue *queue)
{
	struct list_head *job;

	mutex_lock(&queue->lock);
	job = list_empty(&queue->done) ? NULL : queue->done.next;
	if (job)
		list_del_init(job);
	mutex_unlock(&queue->lock);
	return job;
}

bool snapshot_job_queue__idle(struct snapshot_job_queue *queue)
{
	bool idle;

	mutex_lock(&queue->lock);
	idle = list_empty(&queue->todo) && list_empty(&queue->done);
	mutex_unlock(&queue->lock);
	return idle;
}
