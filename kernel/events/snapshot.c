// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshot sets: the file and its ioctls.
 *
 * See Documentation/userspace-api/perf_snapshot.rst.
 */

#include <linux/anon_inodes.h>
#include <linux/build_bug.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/percpu.h>
#include <linux/poll.h>
#include <linux/sched/mm.h>
#include <linux/sched/user.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "snapshot_set.h"

/* The least that a caller may give, whatever a structure grows to. None has padding. */
#define MEMBER_SIZE_VER0	16
#define REARM_SIZE_VER0		16
#define MUTE_SIZE_VER0		16
#define STATUS_SIZE_VER0	64
#define WINDOW_SIZE_VER0	80

static_assert(sizeof(struct perf_snapshot_member) == MEMBER_SIZE_VER0);
static_assert(sizeof(struct perf_snapshot_rearm) == REARM_SIZE_VER0);
static_assert(sizeof(struct perf_snapshot_mute) == MUTE_SIZE_VER0);
static_assert(sizeof(struct perf_snapshot_cause) == 24);
static_assert(sizeof(struct perf_snapshot_status) == STATUS_SIZE_VER0);
static_assert(sizeof(struct perf_snapshot_window) == WINDOW_SIZE_VER0);

/* Return the size that the caller gave its structure, or an error. */
int snapshot_user_size(const void __user *arg, size_t min_size)
{
	u32 size;

	if (get_user(size, (const u32 __user *)arg))
		return -EFAULT;
	if (size < min_size)
		return -EMSGSIZE;
	if (size > PAGE_SIZE)
		return -E2BIG;

	return size;
}

int snapshot_copy_in(void *dst, size_t size, size_t min_size, const void __user *arg)
{
	int user_size = snapshot_user_size(arg, min_size);

	return user_size < 0 ? user_size : copy_struct_from_user(dst, size, arg, user_size);
}

/* @src starts with its size, which is set to that of the part that both sides know. */
int snapshot_copy_out(void __user *arg, size_t user_size, void *src, size_t size)
{
	size = min(size, user_size);
	*(u32 *)src = size;

	if (copy_to_user(arg, src, size) || clear_user(arg + size, user_size - size))
		return -EFAULT;

	return 0;
}

static int ioctl_member(struct snapshot_set *set, const void __user *arg, bool add)
{
	struct perf_snapshot_member member;
	u32 known_flags = 0;
	int err;

	err = snapshot_copy_in(&member, sizeof(member), MEMBER_SIZE_VER0, arg);
	if (err)
		return err;

	if (member.type < PERF_SNAPSHOT_RING || member.type > PERF_SNAPSHOT_AUX)
		return -EINVAL;

	if (add && member.type == PERF_SNAPSHOT_TRIGGER)
		known_flags = PERF_SNAPSHOT_TRIGGER_IGNORE_SELF;
	if (member.flags & ~known_flags)
		return -EINVAL;

	CLASS(fd, f)(member.fd);
	if (fd_empty(f))
		return -EBADF;
	if (IS_ERR(perf_get_event(fd_file(f))))
		return -EBADFD;

	if (add)
		return snapshot_add(set, fd_file(f)->private_data, member.type, member.flags);

	return snapshot_remove(set, fd_file(f)->private_data, member.type);
}

static int ioctl_rearm(struct snapshot_set *set, const void __user *arg)
{
	struct perf_snapshot_rearm rearm;
	int err;

	err = snapshot_copy_in(&rearm, sizeof(rearm), REARM_SIZE_VER0, arg);
	if (err)
		return err;

	if (rearm.flags)
		return -EINVAL;

	return snapshot_rearm(set, rearm.holdoff_ns);
}

static int ioctl_mute(struct snapshot_set *set, const void __user *arg)
{
	struct perf_snapshot_mute mute;
	int err;

	err = snapshot_copy_in(&mute, sizeof(mute), MUTE_SIZE_VER0, arg);
	if (err)
		return err;

	CLASS(fd, f)(mute.fd);
	if (fd_empty(f))
		return -EBADF;
	if (IS_ERR(perf_get_event(fd_file(f))))
		return perf_deadline_mute(set, fd_file(f), mute.holdoff_ns);

	return snapshot_mute(set, fd_file(f)->private_data, mute.holdoff_ns);
}

static int ioctl_status(struct snapshot_set *set, void __user *arg)
{
	struct perf_snapshot_status status = { };
	int cpu, user_size = snapshot_user_size(arg, STATUS_SIZE_VER0);

	if (user_size < 0)
		return user_size;

	for_each_possible_cpu(cpu)
		status.suppressed += READ_ONCE(*per_cpu_ptr(set->suppressed, cpu));
	status.nr_members = READ_ONCE(set->nr_members);

	scoped_guard(mutex, &set->read_mutex) {
		status.state = snapshot_state(set);
		if (status.state == PERF_SNAPSHOT_FROZEN) {
			status.nr_windows = set->nr_windows;
			status.cause = set->cause;
			status.time = set->time;
			status.aux_time = set->aux_time;
		}
	}

	return snapshot_copy_out(arg, user_size, &status, sizeof(status));
}

/*
 * No ring is freed while the set is frozen, so the result outlives the mutex.
 * Windows are mostly asked for in order, so go on from the last.
 */
static const struct snapshot_member *find_window(struct snapshot_set *set, u32 index)
{
	const struct snapshot_member *ring = set->selected;
	u32 at = set->selected_index;

	lockdep_assert_held(&set->read_mutex);

	guard(mutex)(&set->mutex);
	if (!ring || index < at) {
		ring = list_first_entry(&set->rings, struct snapshot_member, set_node);
		at = 0;
	}

	list_for_each_entry_from(ring, &set->rings, set_node) {
		if (ring->latched && at++ == index)
			return ring;
	}

	return NULL;
}

static int ioctl_window(struct snapshot_set *set, struct perf_snapshot_window __user *arg)
{
	struct perf_snapshot_window info = { };
	int user_size = snapshot_user_size(arg, WINDOW_SIZE_VER0);
	const struct snapshot_member *ring;
	int err;

	if (user_size < 0)
		return user_size;
	if (get_user(info.index, &arg->index))
		return -EFAULT;

	guard(mutex)(&set->read_mutex);

	if (snapshot_state(set) != PERF_SNAPSHOT_FROZEN)
		return -EAGAIN;

	ring = find_window(set, info.index);
	if (!ring)
		return -ENOENT;

	info.id = ring->id;
	info.cpu = ring->cpu;
	info.time = ring->time;
	info.cause = set->cause;
	if (ring->unmapped) {
		info.flags = PERF_SNAPSHOT_WINDOW_UNMAPPED;
	} else {
		info.head = ring->window.head;
		info.data_size = ring->window.size;
		info.cut = ring->window.cut;
	}

	err = snapshot_copy_out(arg, user_size, &info, sizeof(info));
	if (err)
		return err;

	set->selected = ring;
	set->selected_index = info.index;
	set->unread = ring->window.data;
	set->unread_size = info.data_size;
	return 0;
}

static long snapshot_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct snapshot_set *set = file->private_data;
	void __user *uarg = (void __user *)arg;

	switch (cmd) {
	case PERF_SNAPSHOT_IOC_ADD:
		return ioctl_member(set, uarg, true);
	case PERF_SNAPSHOT_IOC_REMOVE:
		return ioctl_member(set, uarg, false);
	case PERF_SNAPSHOT_IOC_FREEZE:
		if (arg & ~(unsigned long)PERF_SNAPSHOT_FREEZE_AUX)
			return -EINVAL;
		return snapshot_freeze(set, arg & PERF_SNAPSHOT_FREEZE_AUX);
	case PERF_SNAPSHOT_IOC_REARM:
		return ioctl_rearm(set, uarg);
	case PERF_SNAPSHOT_IOC_MUTE:
		return ioctl_mute(set, uarg);
	case PERF_SNAPSHOT_IOC_STATUS:
		return ioctl_status(set, uarg);
	case PERF_SNAPSHOT_IOC_WINDOW:
		return ioctl_window(set, uarg);
	}

	return perf_deadline_set_ioctl(file, cmd, uarg);
}

static ssize_t snapshot_read(struct file *file, char __user *buf, size_t count, loff_t *ppos)
{
	struct snapshot_set *set = file->private_data;
	unsigned long size;

	guard(mutex)(&set->read_mutex);

	if (snapshot_state(set) != PERF_SNAPSHOT_FROZEN)
		return -EAGAIN;
	if (!set->unread)
		return -ENODATA;

	size = set->unread_size;
	if (count < size) {
		size = snapshot_whole_records(set->unread, count);
		if (!size)
			return -EMSGSIZE;
	}

	if (copy_to_user(buf, set->unread, size))
		return -EFAULT;

	set->unread += size;
	set->unread_size -= size;
	return size;
}

static __poll_t snapshot_poll(struct file *file, poll_table *wait)
{
	struct snapshot_set *set = file->private_data;

	poll_wait(file, &set->waitq, wait);

	return snapshot_state(set) == PERF_SNAPSHOT_FROZEN ? EPOLLIN | EPOLLRDNORM : 0;
}

static void snapshot_free(struct kref *kref)
{
	struct snapshot_set *set = container_of(kref, struct snapshot_set, kref);

	free_percpu(set->suppressed);
	free_percpu(set->cpus);
	put_pid(set->creator);
	free_uid(set->user);
	mmdrop(set->mm);

	/* The members of a set are looked at under RCU, and lead here. */
	kfree_rcu(set, rcu);
}

void snapshot_put(struct snapshot_set *set)
{
	kref_put(&set->kref, snapshot_free);
}

static void snapshot_destroy(struct snapshot_set *set)
{
	snapshot_remove_all(set, PERF_SNAPSHOT_TRIGGER);
	if (set->had_trigger)
		synchronize_rcu();

	snapshot_worker_stop(set);
	snapshot_remove_all(set, PERF_SNAPSHOT_AUX);
	snapshot_remove_all(set, PERF_SNAPSHOT_RING);
	snapshot_put(set);
}

static int snapshot_release(struct inode *inode, struct file *file)
{
	snapshot_destroy(file->private_data);
	return 0;
}

static const struct file_operations snapshot_fops = {
	.release	= snapshot_release,
	.read		= snapshot_read,
	.poll		= snapshot_poll,
	.unlocked_ioctl	= snapshot_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
};

static struct snapshot_set *snapshot_alloc(void)
{
	struct snapshot_set *set = kzalloc(sizeof(*set), GFP_KERNEL_ACCOUNT);

	if (!set)
		return NULL;

	atomic_set(&set->state, PERF_SNAPSHOT_ARMED);
	kref_init(&set->kref);
	mutex_init(&set->mutex);
	mutex_init(&set->read_mutex);
	INIT_LIST_HEAD(&set->rings);
	INIT_LIST_HEAD(&set->triggers);
	INIT_LIST_HEAD(&set->aux);
	init_waitqueue_head(&set->waitq);

	set->creator = get_pid(task_tgid(current));
	set->user = get_current_user();
	set->mm = current->mm;
	mmgrab(set->mm);

	return set;
}

long perf_snapshot_create(unsigned long flags)
{
	struct snapshot_set *set;
	int ret;

	if (flags)
		return -EINVAL;

	set = snapshot_alloc();
	if (!set)
		return -ENOMEM;

	set->suppressed = alloc_percpu_gfp(unsigned long, GFP_KERNEL_ACCOUNT);
	set->cpus = alloc_percpu_gfp(struct snapshot_cpu, GFP_KERNEL_ACCOUNT);
	ret = snapshot_worker_start(set);
	if (!ret && (!set->suppressed || !set->cpus))
		ret = -ENOMEM;
	if (!ret)
		ret = anon_inode_getfd("[perf_snapshot]", &snapshot_fops, set,
				       O_RDONLY | O_CLOEXEC);
	if (ret < 0)
		snapshot_destroy(set);

	return ret;
}
