/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Snapshot sets: what their parts share.
 *
 * Lock order:
 *
 *	snapshot_set::read_mutex
 *	  mmap_lock
 *	  snapshot_set::mutex
 *	    perf_event::child_mutex
 *	    snapshot_members_lock
 *	    snapshot_member::copy_lock
 */
#ifndef _KERNEL_EVENTS_SNAPSHOT_SET_H
#define _KERNEL_EVENTS_SNAPSHOT_SET_H

#include <linux/irq_work.h>
#include <linux/kref.h>
#include <linux/kthread.h>
#include <linux/llist.h>
#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "snapshot.h"
#include "snapshot_job.h"
#include "snapshot_window.h"

typedef u64 (*snapshot_clock_t)(void);

/**
 * struct snapshot_cpu - What a set has on one CPU
 * @rings: Those that are bound to it; also read under RCU.
 * @work: Helps the worker to copy them.
 * @set: The set.
 */
struct snapshot_cpu {
	struct hlist_head	rings;
	struct work_struct	work;
	struct snapshot_set	*set;
};

/**
 * struct snapshot_set - Rings that freeze together
 * @state: An &enum perf_snapshot_state; see "The life of a freeze".
 * @holdoff_end: Until then triggers are only counted. 0 if there is no hold-off.
 * @suppressed: Trigger samples that did not freeze the set.
 * @creator: The thread group that created the set.
 * @had_trigger: A trigger has been a member, so an overflow may be looking at the set.
 * @aux_freeze: The number of the freeze that holds or swaps the AUX members, or 0.
 * @cause: Why the set froze.
 * @time: When it froze.
 * @aux_time: When its AUX members had stopped.
 * @nr_windows: How many rings the freeze latched.
 * @mutex: Protects the lists and their counts. The worker holds it while it
 *	copies, so it is never held across an access to user memory.
 * @rings: The ring members, also read under RCU.
 * @triggers: The trigger members.
 * @aux: The AUX members.
 * @cpus: What it has on each CPU.
 * @nr_rings: The length of @rings.
 * @nr_members: How many members have an event.
 * @read_mutex: Keeps a frozen set frozen, and protects the four that follow.
 * @selected: The ring whose window was last selected in this freeze, or NULL.
 * @selected_index: That window's index.
 * @unread: The next record of the selected window, or NULL if none is selected.
 * @unread_size: Bytes from there to the window's end.
 * @waitq: Woken when the set is frozen.
 * @irq_work: Takes a freeze from any context to the worker.
 * @job: The copy. It has a real-time worker if the set's creator may have one.
 * @budget: Bounds the use of the shared workqueue. NULL with such a worker.
 * @user: Pays for the windows, up to perf_event_mlock_kb.
 * @mm: Pays for the rest.
 * @kref: The file, and events that are leaving the set.
 * @rcu: Frees the set.
 */
struct snapshot_set {
	atomic_t			state;
	u64				holdoff_end;
	unsigned long __percpu		*suppressed;
	struct pid			*creator;
	bool				had_trigger;
	atomic64_t			aux_freeze;

	struct perf_snapshot_cause	cause;
	u64				time;
	u64				aux_time;
	unsigned int			nr_windows;

	struct mutex			mutex;		/* membership */
	struct list_head		rings;
	struct list_head		triggers;
	struct list_head		aux;
	struct snapshot_cpu __percpu	*cpus;
	unsigned int			nr_rings;
	unsigned int			nr_members;

	struct mutex			read_mutex;	/* frozen state */
	const struct snapshot_member	*selected;
	u32				selected_index;
	const void			*unread;
	unsigned long			unread_size;
	wait_queue_head_t		waitq;

	struct irq_work			irq_work;
	struct snapshot_job		job;
	struct snapshot_budget		*budget;

	struct user_struct		*user;
	struct mm_struct		*mm;
	struct kref			kref;
	struct rcu_head			rcu;
};

/**
 * struct snapshot_member - One role of one event in one set
 * @event_node: On perf_event::snapshot_members, also read under RCU.
 * @set_node: On the set's list for @type.
 * @set: The set.
 * @event: The event, never an inherited one. NULL once it has left, if the
 *	member lives on for the sake of its window.
 * @type: An &enum perf_snapshot_member_type.
 * @flags: From &struct perf_snapshot_member.
 * @muted_until: Until then a trigger is only counted, or 0.
 * @dead_node: On a list of members to free, once off the others.
 * @rcu: Frees the member.
 * @id: The event's id. This and what follows are for rings only.
 * @cpu: The event's CPU.
 * @cpu_node: On that CPU's list in the set, unless it is -1.
 * @latched: The current freeze has a window for this ring.
 * @unmapped: That window is empty because the event had no ring.
 * @time: When the ring was latched.
 * @copy_lock: Is held for each chunk that is copied, and to change the two that follow.
 * @copying: The window lacks chunks. Until this is clear, the worker keeps it in the set.
 * @helped: Its CPU's helper is to copy them too.
 * @copy_node: On the worker's list of the rings that it has not seen complete.
 * @window: The window.
 * @pinned: Its pages that are charged to the set's mm rather than its user.
 */
struct snapshot_member {
	struct hlist_node	event_node;
	struct list_head	set_node;
	struct snapshot_set	*set;
	struct perf_event	*event;
	u32			type;
	u32			flags;
	u64			muted_until;
	struct llist_node	dead_node;
	struct rcu_head		rcu;

	u64			id;
	int			cpu;
	struct hlist_node	cpu_node;
	bool			latched;
	bool			unmapped;
	u64			time;
	raw_spinlock_t		copy_lock;	/* window */
	bool			copying, helped;
	struct list_head	copy_node;
	struct snapshot_window	window;
	unsigned long		pinned;
};

static inline enum perf_snapshot_state snapshot_state(const struct snapshot_set *set)
{
	/* H, matches G; see snapshot_freeze.c */
	return atomic_read_acquire(&set->state);
}

/* snapshot.c */
void snapshot_put(struct snapshot_set *set);
int snapshot_user_size(const void __user *arg, size_t min_size);
int snapshot_copy_in(void *dst, size_t size, size_t min_size, const void __user *arg);
int snapshot_copy_out(void __user *arg, size_t user_size, void *src, size_t size);

/* deadline.c */
#ifdef CONFIG_PERF_SNAPSHOT_DEADLINE
long perf_deadline_set_ioctl(struct file *set_file, unsigned int cmd, const void __user *arg);
int perf_deadline_mute(struct snapshot_set *set, struct file *file, u64 holdoff_ns);
#else
static inline long
perf_deadline_set_ioctl(struct file *set_file, unsigned int cmd, const void __user *arg)
{
	return -ENOTTY;
}

static inline int perf_deadline_mute(struct snapshot_set *set, struct file *file, u64 holdoff_ns)
{
	return -EBADFD;
}
#endif

/* snapshot_member.c */
int snapshot_add(struct snapshot_set *set, struct perf_event *event, u32 type, u32 flags);
int snapshot_remove(struct snapshot_set *set, struct perf_event *event, u32 type);
int snapshot_mute(struct snapshot_set *set, struct perf_event *event, u64 holdoff_ns);
void snapshot_remove_all(struct snapshot_set *set, u32 type);
void snapshot_drop_windows(struct snapshot_set *set, struct llist_head *dead);
void snapshot_free_members(struct llist_head *dead);

/* snapshot_freeze.c */
int snapshot_worker_start(struct snapshot_set *set);
void snapshot_worker_stop(struct snapshot_set *set);
int snapshot_freeze(struct snapshot_set *set, bool hold_aux);
int snapshot_rearm(struct snapshot_set *set, u64 holdoff_ns);
u64 snapshot_holdoff_end(u64 holdoff_ns);
bool snapshot_takes_trigger(const struct snapshot_set *set, const u64 *muted_until);
bool snapshot_trigger(struct snapshot_set *set, const struct perf_snapshot_cause *cause,
		      const u64 *muted_until);
snapshot_clock_t snapshot_event_clock(const struct perf_event *event);

/* snapshot_copy.c */
void snapshot_helpers_init(struct snapshot_set *set);
void snapshot_helpers_stop(struct snapshot_set *set);
void snapshot_fill_windows(struct snapshot_set *set);

/* snapshot_budget.c */
struct snapshot_budget *snapshot_budget_get(const struct user_struct *user);
void snapshot_budget_put(struct snapshot_budget *budget);
void snapshot_budget_spend(struct snapshot_budget *budget, u64 ns);
bool snapshot_budget_is_spent(struct snapshot_budget *budget);
int snapshot_budget_wait(struct snapshot_budget *budget);

/* snapshot_aux.c */
#ifdef CONFIG_PERF_SNAPSHOT_AUX
int snapshot_aux_check(struct perf_event *event);
void snapshot_aux_sync(struct perf_event *event);
void snapshot_aux_stop_local(struct snapshot_set *set);
void snapshot_aux_stop(struct snapshot_set *set);
void snapshot_aux_restart(struct snapshot_set *set);
#else
static inline int snapshot_aux_check(struct perf_event *event) { return -EOPNOTSUPP; }
static inline void snapshot_aux_sync(struct perf_event *event) { }
static inline void snapshot_aux_stop_local(struct snapshot_set *set) { }
static inline void snapshot_aux_stop(struct snapshot_set *set) { }
static inline void snapshot_aux_restart(struct snapshot_set *set) { }
#endif

#endif /* _KERNEL_EVENTS_SNAPSHOT_SET_H */
