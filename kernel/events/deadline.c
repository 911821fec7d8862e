// SPDX-License-Identifier: GPL-2.0
/*
 * Deadlines: the file, its ioctls, and the events that are bound to it.
 *
 * See Documentation/userspace-api/perf_deadline.rst.
 */

#include <linux/anon_inodes.h>
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/perf_event.h>
#include <linux/perf_regs.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "internal.h"
#include "deadline.h"
#include "snapshot_tracepoint.h"

#define ATTR_SIZE_VER0		40
#define BIND_SIZE_VER0		56
#define STATUS_SIZE_VER0	64

static_assert(sizeof(struct perf_deadline_attr) == ATTR_SIZE_VER0);
static_assert(sizeof(struct perf_deadline_bind) == BIND_SIZE_VER0);
static_assert(sizeof(struct perf_deadline_status) == STATUS_SIZE_VER0);
static_assert(sizeof(struct perf_deadline_report) == 56);

#define HIT_ACTIONS	(PERF_DEADLINE_END | PERF_DEADLINE_CANCEL | PERF_DEADLINE_BEGIN)

/* Protects every perf_event::deadline and every deadline::bindings. */
static DEFINE_MUTEX(deadline_bind_mutex);

static void unbind(struct deadline_binding *binding)
{
	lockdep_assert_held(&deadline_bind_mutex);

	list_del_rcu(&binding->node);

	/* Last: with no binding, the event's release does not wait for the mutex. */
	RCU_INIT_POINTER(binding->event->deadline, NULL);
	kfree_rcu(binding, rcu);
}

/* The event's file is being released, so it cannot be bound any more. */
void perf_deadline_event_release(struct perf_event *event)
{
	struct deadline_binding *binding;

	if (!rcu_access_pointer(event->deadline))
		return;

	guard(mutex)(&deadline_bind_mutex);
	binding = rcu_dereference_protected(event->deadline, lockdep_is_held(&deadline_bind_mutex));
	if (binding)
		unbind(binding);
}

static struct cgroup_subsys_state *cgroup_of(struct perf_event *event)
{
#ifdef CONFIG_CGROUP_PERF
	return event->cgrp ? &event->cgrp->css : NULL;
#else
	return NULL;
#endif
}

static int bind_event(struct deadline *dl, struct perf_event *event,
		      const struct perf_deadline_bind *bind)
{
	const bool scope = bind->actions == PERF_DEADLINE_SCOPE;
	struct deadline_binding *binding;

	if (scope ? !event->hw.target && !cgroup_of(event) : !event->tp_event)
		return -EOPNOTSUPP;

	guard(mutex)(&deadline_bind_mutex);

	if (rcu_access_pointer(event->deadline))
		return -EBUSY;
	if (!scope && dl->clock && dl->clock != snapshot_event_clock(event))
		return -EINVAL;

	binding = kzalloc_obj(*binding, GFP_KERNEL_ACCOUNT);
	if (!binding)
		return -ENOMEM;

	if (scope)
		WRITE_ONCE(dl->scoped, true);
	else if (!dl->clock)
		dl->clock = snapshot_event_clock(event);

	binding->deadline = dl;
	binding->bind = *bind;
	binding->event = event;
	binding->cgroup = scope ? cgroup_of(event) : NULL;
	list_add_rcu(&binding->node, binding->cgroup ? &dl->cgroups : &dl->bindings);
	rcu_assign_pointer(event->deadline, binding);
	return 0;
}

static int ioctl_bind(struct deadline *dl, const void __user *arg)
{
	struct perf_deadline_bind bind;
	struct perf_event *event;
	int err;

	err = snapshot_copy_in(&bind, sizeof(bind), BIND_SIZE_VER0, arg);
	if (err)
		return err;

	if (bind.actions == PERF_DEADLINE_SCOPE)
		err = bind.nr_fields || bind.skip_mask ? -EINVAL : 0;
	else if (!(bind.actions & HIT_ACTIONS) ||
		 (bind.actions & ~(HIT_ACTIONS | PERF_DEADLINE_SAMPLE)))
		err = -EINVAL;
	else
		err = deadline_check_key(dl, &bind);
	if (err)
		return err;

	CLASS(fd, f)(bind.fd);
	if (fd_empty(f))
		return -EBADF;
	if (IS_ERR(perf_get_event(fd_file(f))))
		return -EBADFD;

	/* Its payloads can be read here, and it stops writing samples. */
	event = fd_file(f)->private_data;
	return security_perf_event_read(event) ?: security_perf_event_write(event) ?:
	       bind_event(dl, event, &bind);
}

static int ioctl_status(struct deadline *dl, void __user *arg)
{
	struct perf_deadline_status status = { };
	int user_size = snapshot_user_size(arg, STATUS_SIZE_VER0);

	if (user_size < 0)
		return user_size;

	deadline_get_status(dl, &status);
	return snapshot_copy_out(arg, user_size, &status, sizeof(status));
}

static long deadline_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct deadline *dl = file->private_data;
	void __user *uarg = (void __user *)arg;

	switch (cmd) {
	case PERF_DEADLINE_IOC_BIND:
		return ioctl_bind(dl, uarg);
	case PERF_DEADLINE_IOC_STATUS:
		return ioctl_status(dl, uarg);
	case PERF_DEADLINE_IOC_CLEAR:
		if (arg)
			return -EINVAL;
		atomic_inc(&dl->epoch);
		return 0;
	case PERF_DEADLINE_IOC_STACK:
		return deadline_stack_read(dl, uarg);
	}

	return -ENOTTY;
}

static ssize_t deadline_read(struct file *file, char __user *buf, size_t count, loff_t *ppos)
{
	DEFINE_RAW_FLEX(struct perf_deadline_report, report, raw, PERF_DEADLINE_MAX_RAW);
	struct deadline *dl = file->private_data;
	size_t done = 0;

	if (count < deadline_report_size(dl))
		return -EMSGSIZE;

	while (count - done >= deadline_report_size(dl) && deadline_take_report(dl, report)) {
		if (copy_to_user(buf + done, report, report->size))
			return done ?: -EFAULT;
		done += report->size;
	}

	return done ?: -EAGAIN;
}

static __poll_t deadline_poll(struct file *file, poll_table *wait)
{
	struct deadline *dl = file->private_data;

	poll_wait(file, &dl->waitq, wait);

	return READ_ONCE(dl->head) != READ_ONCE(dl->tail) ? EPOLLIN | EPOLLRDNORM : 0;
}

static void deadline_destroy(struct deadline *dl)
{
	struct deadline_binding *binding, *next;

	scoped_guard(mutex, &deadline_bind_mutex) {
		list_for_each_entry_safe(binding, next, &dl->bindings, node)
			unbind(binding);
		list_for_each_entry_safe(binding, next, &dl->cgroups, node)
			unbind(binding);
	}

	/* Hits run with preemption off. */
	synchronize_rcu();
	static_branch_dec(&perf_snapshot_tracepoint_key);

	deadline_table_free(dl);
	deadline_stack_free(dl);
	fput(dl->set_file);
	kfree(dl);
}

static int deadline_release(struct inode *inode, struct file *file)
{
	deadline_destroy(file->private_data);
	return 0;
}

static const struct file_operations deadline_fops = {
	.release	= deadline_release,
	.read		= deadline_read,
	.poll		= deadline_poll,
	.unlocked_ioctl	= deadline_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
};

int perf_deadline_mute(struct snapshot_set *set, struct file *file, u64 holdoff_ns)
{
	struct deadline *dl = file->private_data;

	if (file->f_op != &deadline_fops)
		return -EBADFD;
	if (dl->set != set)
		return -ENOENT;

	WRITE_ONCE(dl->muted_until, snapshot_holdoff_end(holdoff_ns));
	return 0;
}

static bool is_valid(const struct perf_deadline_attr *attr)
{
	if (attr->regs && (perf_reg_validate(attr->regs) || (attr->regs & PERF_REG_EXTENDED_MASK)))
		return false;

	return !(attr->flags & ~PERF_DEADLINE_NESTS) && attr->pairing <= PERF_DEADLINE_WAITER &&
	       attr->nr_slots && attr->nr_slots <= PERF_DEADLINE_MAX_SLOTS &&
	       attr->threshold_ns >= PERF_DEADLINE_MIN_NS && attr->threshold_ns <= KTIME_MAX / 2 &&
	       attr->raw_size <= PERF_DEADLINE_MAX_RAW &&
	       attr->stack_size <= PERF_DEADLINE_MAX_STACK;
}

/* The ioctls of a set that the set itself does not know. */
long perf_deadline_set_ioctl(struct file *set_file, unsigned int cmd, const void __user *arg)
{
	struct perf_deadline_attr attr;
	struct deadline *dl;
	int ret;

	if (cmd != PERF_SNAPSHOT_IOC_DEADLINE)
		return -ENOTTY;

	ret = snapshot_copy_in(&attr, sizeof(attr), ATTR_SIZE_VER0, arg);
	if (ret)
		return ret;
	if (!is_valid(&attr))
		return -EINVAL;

	/* It tells of any task's stacks, and by numbers that outlive their tasks. */
	if (!perfmon_capable())
		return -EACCES;
	if (task_active_pid_ns(current) != &init_pid_ns)
		return -EOPNOTSUPP;

	/* A payload can name any thread, whichever task the events follow. */
	ret = perf_allow_kernel() ?: perf_allow_cpu();
	if (ret)
		return ret;

	dl = kzalloc_obj(*dl, GFP_KERNEL_ACCOUNT);
	if (!dl)
		return -ENOMEM;

	dl->attr = attr;
	dl->set = set_file->private_data;
	dl->set_file = get_file(set_file);
	init_waitqueue_head(&dl->waitq);
	INIT_LIST_HEAD(&dl->bindings);
	INIT_LIST_HEAD(&dl->cgroups);
	static_branch_inc(&perf_snapshot_tracepoint_key);

	ret = deadline_table_init(dl) ?: deadline_stack_init(dl) ?:
	      anon_inode_getfd("[perf_deadline]", &deadline_fops, dl, O_RDONLY | O_CLOEXEC);
	if (ret < 0)
		deadline_destroy(dl);

	return ret;
}
