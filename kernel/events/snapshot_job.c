// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshot sets: work that must get done even while a CPU is stuck.
 *
 * A real-time thread is woken on its last CPU, unless another real-time task runs there, and
 * nothing moves it if that CPU then does not reschedule. That may be the very stall which is
 * to be recorded. Fair threads are balanced, so one of those stands in for a worker that is late.
 */

#include <linux/perf_event.h>

#include "internal.h"
#include "snapshot_job.h"

#define STAND_IN_NS	NSEC_PER_MSEC

static struct workqueue_struct *snapshot_wq __ro_after_init;

static void run_if_due(struct snapshot_job *job)
{
	if (atomic_xchg(&job->due, 0))
		job->fn(job);
}

static void own_work_fn(struct kthread_work *work)
{
	run_if_due(container_of(work, struct snapshot_job, own_work));
}

static void shared_work_fn(struct work_struct *work)
{
	run_if_due(container_of(work, struct snapshot_job, shared_work));
}

static enum hrtimer_restart stand_in_fn(struct hrtimer *timer)
{
	struct snapshot_job *job = container_of(timer, struct snapshot_job, timer);

	if (atomic_read(&job->due))
		queue_work(snapshot_wq, &job->shared_work);
	return HRTIMER_NORESTART;
}

/* Needs snapshot_job_cancel(), also if it fails. @worker must outlive that. */
int snapshot_job_init(struct snapshot_job *job, struct kthread_worker *worker,
		      void (*fn)(struct snapshot_job *job))
{
	job->fn = fn;
	job->worker = worker;
	kthread_init_work(&job->own_work, own_work_fn);
	INIT_WORK(&job->shared_work, shared_work_fn);
	hrtimer_setup(&job->timer, stand_in_fn, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	return snapshot_wq ? 0 : -ENOMEM;
}

/* Wake a thread for it, if it is due. Not from an NMI, nor under the scheduler's locks. */
void snapshot_job_kick(struct snapshot_job *job)
{
	if (!atomic_read(&job->due))
		return;

	if (!job->worker) {
		queue_work(snapshot_wq, &job->shared_work);
		return;
	}

	kthread_queue_work(job->worker, &job->own_work);

	/*
	 * Kicks that come often must not put the stand-in off for ever. The timer is pinned, since
	 * an idle CPU would hand it to a busy one, which may be the one that is stuck.
	 */
	if (!hrtimer_is_queued(&job->timer))
		hrtimer_start(&job->timer, STAND_IN_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

/* Nothing may be able to kick it any more. */
void snapshot_job_cancel(struct snapshot_job *job)
{
	hrtimer_cancel(&job->timer);
	cancel_work_sync(&job->shared_work);
	kthread_cancel_work_sync(&job->own_work);
}

static int __init snapshot_wq_init(void)
{
	/* Unbound, so that the copy stays off isolated CPUs and outlives hotplug. */
	snapshot_wq = alloc_workqueue("perf_snapshot", WQ_UNBOUND | WQ_HIGHPRI, 0);
	return snapshot_wq ? 0 : -ENOMEM;
}
subsys_initcall(snapshot_wq_init);
