/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Deadlines: what their parts share.
 *
 * Lock order:
 *
 *	deadline_bind_mutex
 *	deadline_stack::mutex
 *	  deadline_enter()
 *	    deadline_bucket::lock
 *	      deadline::lock
 */
#ifndef _KERNEL_EVENTS_DEADLINE_H
#define _KERNEL_EVENTS_DEADLINE_H

#include <linux/hrtimer.h>
#include <linux/timerqueue.h>
#include <uapi/linux/perf_deadline.h>

#include "snapshot_set.h"

/**
 * struct deadline_stack - The stack of the thread that last froze the set
 * @worker: Takes it.
 * @job: For @worker.
 * @pending: Is 1 from the freeze until it has been taken. Whoever sets it fills in
 *	@tid and @began, and marks @job for the deadline's irq_work to kick.
 * @tid: The thread.
 * @began: As in its report.
 * @mutex: Protects the two that follow.
 * @taken: The result. Its size is 0 if there is none.
 * @data: The copy of the user stack.
 */
struct deadline_stack {
	struct kthread_worker		*worker;
	struct snapshot_job		job;
	atomic_t			pending;
	pid_t				tid;
	u64				began;

	struct mutex			mutex;	/* result */
	struct perf_deadline_stack	taken;
	void				*data;
};

struct deadline_counts {
	unsigned long	begun, ended;
	u64		longest;
};

/**
 * struct deadline - The durations of one kind, and their timer
 * @attr: As it was created with.
 * @set: That it freezes.
 * @set_file: Keeps that alive.
 * @clock: That of the bound events, set before the first can hit.
 * @scoped: Some event was bound as a scope.
 * @muted_until: Until then it does not freeze @set, or 0.
 * @seed: Of the keys' hashes.
 * @epoch: Slots of another one are void.
 * @missed: For &struct perf_deadline_status.
 * @counts: Likewise.
 * @buckets: The slots that are in use, by the top bits of their keys.
 * @bucket_shift: Leaves those bits.
 * @slots: The memory of all.
 * @lock: Protects what follows, up to @dropped.
 * @free: The slots that are in no bucket.
 * @queue: Those that the timer is to look at.
 * @late: The others, the oldest first. They have been reported, and await their END.
 * @nr_used: How many are not free.
 * @armed: The timer is pending or running, or @must_start is set.
 * @must_start: The irq_work is to start it.
 * @refused: For &struct perf_deadline_status.
 * @refused_time: Likewise.
 * @reports: A ring of those that are unread.
 * @head: How many have been added.
 * @tail: And taken.
 * @urgent: When the duration began that last was to freeze the set.
 * @dropped: For &struct perf_deadline_status.
 * @timer: Fires when the first of @queue may be late.
 * @irq_work: Does for a hit what that may not do where it is.
 * @wake_job: Wakes @waitq, which a hard irq_work may not.
 * @waitq: Woken by a report, and once the stack has been taken.
 * @bindings: Protected by deadline_bind_mutex.
 * @cgroups: The bindings of scopes that are cgroups. Likewise, and read under RCU.
 * @stack: See there.
 */
struct deadline {
	struct perf_deadline_attr	attr;
	struct snapshot_set		*set;
	struct file			*set_file;
	snapshot_clock_t		clock;
	bool				scoped;
	u64				muted_until;
	u64				seed;
	atomic_t			epoch;
	atomic_long_t			missed;
	struct deadline_counts __percpu	*counts;
	struct deadline_bucket		*buckets;
	unsigned int			bucket_shift;
	void				*slots;

	arch_spinlock_t			lock ____cacheline_aligned_in_smp;
	struct list_head		free;
	struct timerqueue_head		queue;
	struct list_head		late;
	unsigned int			nr_used;
	bool				armed, must_start;
	u64				refused, refused_time;
	void				*reports;
	unsigned int			head, tail;
	u64				urgent;
	u64				dropped;

	struct hrtimer			timer;
	struct irq_work			irq_work;
	struct snapshot_job		wake_job;
	wait_queue_head_t		waitq;
	struct list_head		bindings;
	struct list_head		cgroups;
	struct deadline_stack		stack;
};

/**
 * struct deadline_binding - What the hits of one event do
 * @deadline: To this.
 * @bind: As it was asked for, and checked.
 * @event: Whose perf_event::deadline this is, under RCU.
 * @cgroup: That of a scope, or NULL. The event holds it, and it is freed by RCU.
 * @node: On one of the deadline's lists.
 * @rcu: Frees it.
 */
struct deadline_binding {
	struct deadline			*deadline;
	struct perf_deadline_bind	bind;
	struct perf_event		*event;
	struct cgroup_subsys_state	*cgroup;
	struct list_head		node;
	struct rcu_head			rcu;
};

/**
 * struct deadline_hit - A hit of a bound event
 * @key: Equal for a BEGIN and its END, with the life of their task mixed in.
 * @life: Of that task; see deadline_life().
 * @pid: The process that it is about.
 * @tid: The thread.
 * @waiter: That thread, if a wait of its is to begin; or NULL.
 * @id: The event's.
 * @regs: At the hit.
 * @raw: The payload.
 * @raw_size: Its size.
 */
struct deadline_hit {
	u64		key, life;
	pid_t		pid, tid;
	struct task_struct *waiter;
	u64		id;
	struct pt_regs	*regs;
	const void	*raw;
	u32		raw_size;
};

/*
 * Tells a task from those that had its number before, and from itself before an exec.
 * So nothing has to be done at an exit: what it left open is void when it is looked at.
 */
static inline u64 deadline_life(const struct task_struct *task)
{
	return task->start_time + READ_ONCE(task->self_exec_id);
}

/* A hit that may have been an END has gone unseen, so all that is open is void. */
static inline void deadline_miss(struct deadline *dl)
{
	atomic_long_inc(&dl->missed);
	atomic_inc(&dl->epoch);
}

static inline size_t deadline_report_size(const struct deadline *dl)
{
	return sizeof(struct perf_deadline_report) + ALIGN(dl->attr.raw_size, sizeof(u64));
}

/* deadline_hit.c */
int deadline_check_key(const struct deadline *dl, const struct perf_deadline_bind *bind);
bool deadline_can_be_late(const struct deadline *dl, pid_t pid, pid_t tid, u64 life,
			  unsigned int *nr_walked);

/* deadline_table.c */
int deadline_table_init(struct deadline *dl);
void deadline_table_free(struct deadline *dl);
void deadline_apply(struct deadline *dl, const struct deadline_hit *hit, u32 actions);
bool deadline_take_report(struct deadline *dl, struct perf_deadline_report *report);
void deadline_get_status(struct deadline *dl, struct perf_deadline_status *status);

/* deadline_stack.c */
int deadline_stack_init(struct deadline *dl);
void deadline_stack_free(struct deadline *dl);
int deadline_stack_read(struct deadline *dl, struct perf_deadline_stack __user *arg);

#endif /* _KERNEL_EVENTS_DEADLINE_H */
