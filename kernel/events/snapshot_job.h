/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Snapshot sets: work that must get done even while a CPU is stuck.
 */
#ifndef _KERNEL_EVENTS_SNAPSHOT_JOB_H
#define _KERNEL_EVENTS_SNAPSHOT_JOB_H

#include <linux/atomic.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/workqueue.h>

/**
 * struct snapshot_job - A function to run soon, in a kernel thread
 * @fn: That function.
 * @due: Is 1 until a thread has taken it on.
 * @worker: The thread of choice, or NULL for the shared workqueue.
 * @own_work: For @worker.
 * @shared_work: For that workqueue, which also stands in for @worker.
 * @timer: Calls the stand-in.
 */
struct snapshot_job {
	void			(*fn)(struct snapshot_job *job);
	atomic_t		due;
	struct kthread_worker	*worker;
	struct kthread_work	own_work;
	struct work_struct	shared_work;
	struct hrtimer		timer;
};

/* Have it run once more, after the next kick. It sees all that came before. Any context. */
static inline void snapshot_job_mark(struct snapshot_job *job)
{
	/* Pairs with the atomic_xchg() in run_if_due(). */
	atomic_set_release(&job->due, 1);
}

int snapshot_job_init(struct snapshot_job *job, struct kthread_worker *worker,
		      void (*fn)(struct snapshot_job *job));
void snapshot_job_kick(struct snapshot_job *job);
void snapshot_job_cancel(struct snapshot_job *job);

#endif /* _KERNEL_EVENTS_SNAPSHOT_JOB_H */
