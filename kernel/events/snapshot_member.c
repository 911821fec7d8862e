// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshot sets: how events join and leave, and who pays for the windows.
 *
 * A set holds no reference on an event or, between freezes, on its ring. Either
 * would keep memory alive that close() and munmap() have already uncharged.
 * Instead an event leaves its sets when its file is released, and a freeze
 * takes whichever ring the event has at that moment.
 */

#include <linux/capability.h>
#include <linux/cleanup.h>
#include <linux/perf_event.h>
#include <linux/rculist.h>
#include <linux/sched/signal.h>
#include <linux/sched/user.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "internal.h"
#include "snapshot_set.h"

DEFINE_STATIC_KEY_FALSE(perf_snapshot_key);

/* Protects every perf_event::snapshot_members. */
static DEFINE_SPINLOCK(snapshot_members_lock);

static void uncharge_window(struct snapshot_member *ring)
{
	long pages = ring->window.capacity >> PAGE_SHIFT;

	atomic_long_sub(pages - ring->pinned, &ring->set->user->locked_vm);
	atomic64_sub(ring->pinned, &ring->set->mm->pinned_vm);
}

/* The limits of perf_mmap(). Charge first, so that racing callers cannot both fit. */
static int charge_window(struct snapshot_member *ring)
{
	long allowance = (sysctl_perf_event_mlock >> (PAGE_SHIFT - 10)) * (long)num_online_cpus();
	long pages = ring->window.capacity >> PAGE_SHIFT;
	struct snapshot_set *set = ring->set;
	long locked = atomic_long_read(&set->user->locked_vm);
	long share;
	u64 pinned;

	do {
		share = clamp(allowance - locked, 0, pages);
	} while (!atomic_long_try_cmpxchg(&set->user->locked_vm, &locked, locked + share));

	ring->pinned = pages - share;
	pinned = atomic64_add_return(ring->pinned, &set->mm->pinned_vm);

	if (pinned > rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT && perf_is_paranoid() &&
	    !capable(CAP_IPC_LOCK)) {
		uncharge_window(ring);
		return -EPERM;
	}

	return 0;
}

static int init_ring(struct snapshot_member *ring, struct perf_event *event)
{
	struct snapshot_window *win = &ring->window;
	struct perf_buffer *rb;
	int err;

	/* Only a backward ring can be parsed from its head. */
	if (!is_write_backward(event))
		return -EOPNOTSUPP;

	rb = ring_buffer_get(event);
	if (rb) {
		win->capacity = perf_data_size(rb);
		ring_buffer_put(rb);
	}
	if (!win->capacity)
		return -ENXIO;

	err = charge_window(ring);
	if (err)
		return err;

	win->data = __vmalloc(win->capacity, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!win->data) {
		uncharge_window(ring);
		return -ENOMEM;
	}

	raw_spin_lock_init(&ring->copy_lock);
	ring->id = event->id;
	ring->cpu = event->cpu;
	return 0;
}

static int init_member(struct snapshot_member *member, struct perf_event *event)
{
	int err;

	/* What mmap() asks for; a trigger tells when its event samples. */
	err = security_perf_event_read(event);
	if (err)
		return err;

	if (member->type == PERF_SNAPSHOT_RING)
		return init_ring(member, event);

	if (member->type == PERF_SNAPSHOT_AUX)
		err = security_perf_event_write(event) ?: snapshot_aux_check(event);
	else if (!is_sampling_event(event))
		err = -EOPNOTSUPP;

	if (!err)
		static_branch_inc(&perf_snapshot_key);

	return err;
}

static void free_member_rcu(struct rcu_head *rcu)
{
	struct snapshot_member *member = container_of(rcu, struct snapshot_member, rcu);

	/* Latched on its way out, or in a set that was closed while it froze. */
	if (member->window.rb)
		ring_buffer_put(member->window.rb);

	kfree(member);
}

/* Slow, so not under the set's mutex, where it would hold up the worker. */
static void free_member(struct snapshot_member *member)
{
	if (member->type == PERF_SNAPSHOT_RING) {
		vfree(member->window.data);
		uncharge_window(member);
	} else {
		static_branch_dec(&perf_snapshot_key);
	}

	call_rcu(&member->rcu, free_member_rcu);
}

void snapshot_free_members(struct llist_head *dead)
{
	struct snapshot_member *member, *next;

	llist_for_each_entry_safe(member, next, dead->first, dead_node)
		free_member(member);
}

static struct list_head *member_list(struct snapshot_set *set, u32 type)
{
	switch (type) {
	case PERF_SNAPSHOT_RING:
		return &set->rings;
	case PERF_SNAPSHOT_TRIGGER:
		return &set->triggers;
	default:
		return &set->aux;
	}
}

static struct snapshot_member *
find_member(struct snapshot_set *set, struct perf_event *event, u32 type)
{
	struct snapshot_member *member;

	lockdep_assert_held(&set->mutex);

	spin_lock(&snapshot_members_lock);
	hlist_for_each_entry(member, &event->snapshot_members, event_node) {
		if (member->set == set && member->type == type)
			break;
	}
	spin_unlock(&snapshot_members_lock);

	return member;
}

static int link_member(struct snapshot_member *member)
{
	struct perf_event *event = member->event;
	struct snapshot_set *set = member->set;

	guard(mutex)(&set->mutex);

	if (find_member(set, event, member->type))
		return -EEXIST;

	if (member->type == PERF_SNAPSHOT_RING && set->nr_rings >= PERF_SNAPSHOT_MAX_RINGS)
		return -ENOSPC;

	scoped_guard(spinlock, &snapshot_members_lock) {
		if (hlist_count_nodes(&event->snapshot_members) >= PERF_SNAPSHOT_MAX_PER_EVENT)
			return -EMLINK;
		hlist_add_head_rcu(&member->event_node, &event->snapshot_members);
	}

	list_add_tail_rcu(&member->set_node, member_list(set, member->type));
	WRITE_ONCE(set->nr_members, set->nr_members + 1);
	set->nr_rings += member->type == PERF_SNAPSHOT_RING;

	if (member->type == PERF_SNAPSHOT_RING && member->cpu >= 0)
		hlist_add_head_rcu(&member->cpu_node, &per_cpu_ptr(set->cpus, member->cpu)->rings);

	if (member->type == PERF_SNAPSHOT_TRIGGER)
		set->had_trigger = true;

	/* The worker, which needs the mutex, covers a hold that starts later. */
	if (member->type == PERF_SNAPSHOT_AUX && atomic64_read(&set->aux_freeze))
		snapshot_aux_sync(event);

	return 0;
}

int snapshot_add(struct snapshot_set *set, struct perf_event *event, u32 type, u32 flags)
{
	struct snapshot_member *member;
	int err;

	member = kzalloc_obj(*member, GFP_KERNEL_ACCOUNT);
	if (!member)
		return -ENOMEM;

	member->set = set;
	member->event = event;
	member->type = type;
	member->flags = flags;

	err = init_member(member, event);
	if (err) {
		kfree(member);
		return err;
	}

	err = link_member(member);
	if (err)
		free_member(member);

	return err;
}

static void bury_member(struct snapshot_member *member, struct llist_head *dead)
{
	list_del_rcu(&member->set_node);
	hlist_del_init_rcu(&member->cpu_node);
	member->set->nr_rings -= member->type == PERF_SNAPSHOT_RING;
	__llist_add(&member->dead_node, dead);
}

static void unlink_member(struct snapshot_member *member, struct llist_head *dead)
{
	struct perf_event *event = member->event;
	struct snapshot_set *set = member->set;

	lockdep_assert_held(&set->mutex);

	WRITE_ONCE(member->event, NULL);

	/* First, since only being on its list holds up the event's release. */
	if (member->type == PERF_SNAPSHOT_AUX)
		snapshot_aux_sync(event);

	scoped_guard(spinlock, &snapshot_members_lock)
		hlist_del_rcu(&member->event_node);
	WRITE_ONCE(set->nr_members, set->nr_members - 1);

	/* A ring that may have been latched stays until the re-arm. */
	if (member->type != PERF_SNAPSHOT_RING || snapshot_state(set) == PERF_SNAPSHOT_ARMED)
		bury_member(member, dead);
}

int snapshot_remove(struct snapshot_set *set, struct perf_event *event, u32 type)
{
	struct snapshot_member *member;
	LLIST_HEAD(dead);

	scoped_guard(mutex, &set->mutex) {
		member = find_member(set, event, type);
		if (!member)
			return -ENOENT;
		unlink_member(member, &dead);
	}

	snapshot_free_members(&dead);
	return 0;
}

int snapshot_mute(struct snapshot_set *set, struct perf_event *event, u64 holdoff_ns)
{
	struct snapshot_member *member;

	guard(mutex)(&set->mutex);
	member = find_member(set, event, PERF_SNAPSHOT_TRIGGER);
	if (!member)
		return -ENOENT;

	WRITE_ONCE(member->muted_until, snapshot_holdoff_end(holdoff_ns));
	return 0;
}

/* Remove the members of one type, whatever their windows hold. */
void snapshot_remove_all(struct snapshot_set *set, u32 type)
{
	struct snapshot_member *member, *next;
	LLIST_HEAD(dead);

	scoped_guard(mutex, &set->mutex) {
		list_for_each_entry_safe(member, next, member_list(set, type), set_node) {
			if (member->event)
				unlink_member(member, &dead);
		}
		list_for_each_entry_safe(member, next, member_list(set, type), set_node)
			bury_member(member, &dead);
	}

	snapshot_free_members(&dead);
}

/* Forget the last freeze, and move the rings that have left since to @dead. */
void snapshot_drop_windows(struct snapshot_set *set, struct llist_head *dead)
{
	struct snapshot_member *ring, *next;

	lockdep_assert_held(&set->mutex);

	list_for_each_entry_safe(ring, next, &set->rings, set_node) {
		ring->latched = false;
		if (!ring->event)
			bury_member(ring, dead);
	}
}

/*
 * The event's file is being released, so it can join no more sets. Events are
 * freed by RCU, which covers a latch that has just loaded member->event.
 */
void perf_snapshot_event_release(struct perf_event *event)
{
	struct snapshot_member *member;
	struct snapshot_set *set;
	u32 type;

	while (!hlist_empty(&event->snapshot_members)) {
		scoped_guard(spinlock, &snapshot_members_lock) {
			member = hlist_entry_safe(event->snapshot_members.first,
						  struct snapshot_member, event_node);
			if (!member)
				return;

			/* A set's file drops its reference after its members. */
			set = member->set;
			type = member->type;
			kref_get(&set->kref);
		}

		snapshot_remove(set, event, type);
		snapshot_put(set);
	}
}
