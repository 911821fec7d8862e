// SPDX-License-Identifier: GPL-2.0
/*
 * Deadlines: the stack of the thread that is late.
 *
 * It is not stopped or woken for this, and none of its locks is taken, since one
 * of them may be the stall. A user stack that is not in memory is left out.
 */

#include <linux/completion.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/perf_regs.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#include <asm/irq_regs.h>

#include "internal.h"
#include "deadline.h"

#define STACK_SIZE_VER0	1080

static_assert(sizeof(struct perf_deadline_stack) == STACK_SIZE_VER0);

/* A thread that comes and goes faster than it can be looked at is given up on. */
#define TRIES		8

#define READ_WAIT_MS	100

/**
 * struct look - One try
 * @dl: The deadline.
 * @task: The thread.
 * @done: It was found where it was thought to be.
 * @sp: Its user stack pointer, or 0.
 * @switches: How often it had left a CPU.
 * @timer: Interrupts it, if it is running.
 * @interrupted: That is over.
 */
struct look {
	struct deadline		*dl;
	struct task_struct	*task;
	bool			done;
	unsigned long		sp, switches;
	struct hrtimer		timer;
	struct completion	interrupted;
};

/* The thread is off its CPU and kept so, or else has been interrupted at @regs. */
static void take_frames(struct look *look, struct pt_regs *regs)
{
	struct perf_deadline_stack *taken = &look->dl->stack.taken;
	unsigned long frames[PERF_DEADLINE_MAX_FRAMES];
	struct task_struct *task = look->task;
	unsigned int nr = 0;

	if (!regs)
		nr = stack_trace_save_tsk(task, frames, ARRAY_SIZE(frames), 0);
	else if (!user_mode(regs))
		nr = stack_trace_save_regs(regs, frames, ARRAY_SIZE(frames), 0);

	taken->time = look->dl->clock();
	taken->cpu = task_cpu(task);
	taken->nr_frames = nr;
	while (nr--)
		taken->frames[nr] = frames[nr];

	look->done = true;
	if (!task->mm || (task->flags & (PF_KTHREAD | PF_USER_WORKER)))
		return;

	regs = task_pt_regs(task);
	taken->abi = perf_reg_abi(task);
	taken->user_ip = instruction_pointer(regs);
	look->sp = perf_user_stack_pointer(regs);
	nr = 0;
	for (u64 left = look->dl->attr.regs; left; left &= left - 1)
		taken->regs[nr++] = perf_reg_value(regs, __ffs64(left));
}

/* From the address space that this CPU is in, up to the first page that is not there. */
static void take_bytes(struct look *look)
{
	struct deadline_stack *stack = &look->dl->stack;
	u32 done = 0;

	while (look->sp && done < look->dl->attr.stack_size) {
		unsigned long at = look->sp + done;
		u32 size = min_t(u32, look->dl->attr.stack_size - done,
				 PAGE_SIZE - offset_in_page(at));

		if (copy_from_user_nofault(stack->data + done, (const void __user *)at, size))
			break;
		done += size;
	}
	stack->taken.data_size = done;
}

static enum hrtimer_restart look_timer_fn(struct hrtimer *timer)
{
	struct look *look = container_of(timer, struct look, timer);

	if (current == look->task && get_irq_regs()) {
		take_frames(look, get_irq_regs());
		take_bytes(look);
	}
	complete(&look->interrupted);
	return HRTIMER_NORESTART;
}

/* Not every architecture sets get_irq_regs() for an IPI, but all do for a timer. */
static void start_look_timer(void *arg)
{
	struct look *look = arg;

	if (current == look->task)
		hrtimer_start(&look->timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
	else
		complete(&look->interrupted);
}

/* This sleeps and does not spin, since the thread may have its interrupts off. */
static void look_if_running(struct look *look)
{
	init_completion(&look->interrupted);
	hrtimer_setup_on_stack(&look->timer, look_timer_fn, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	if (!smp_call_function_single(task_cpu(look->task), start_look_timer, look, false))
		wait_for_completion(&look->interrupted);
	hrtimer_cancel(&look->timer);
	destroy_hrtimer_on_stack(&look->timer);
}

static int look_if_waiting(struct task_struct *task, void *arg)
{
	struct look *look = arg;

	look->switches = task->nvcsw + task->nivcsw;
	if (!task_curr(task))
		take_frames(look, NULL);
	return look->done;
}

static int has_moved(struct task_struct *task, void *arg)
{
	const struct look *look = arg;

	return task_curr(task) || task->nvcsw + task->nivcsw != look->switches;
}

static bool try_look(struct deadline *dl, struct task_struct *task)
{
	struct look look = { .dl = dl, .task = task };
	struct mm_struct *mm;

	memset(&dl->stack.taken, 0, sizeof(dl->stack.taken));
	if (!task_call_func(task, look_if_waiting, &look)) {
		look_if_running(&look);
		return look.done;
	}

	mm = look.sp ? get_task_mm(task) : NULL;
	if (!mm)
		return true;

	kthread_use_mm(mm);
	take_bytes(&look);
	kthread_unuse_mm(mm);
	mmput_async(mm);
	return !task_call_func(task, has_moved, &look);
}

static void take_stack(struct deadline *dl)
{
	struct deadline_stack *stack = &dl->stack;
	struct task_struct *task = find_get_task_by_vpid(stack->tid);
	bool taken = false;

	guard(mutex)(&stack->mutex);

	if (task && try_get_task_stack(task)) {
		for (unsigned int i = 0; !taken && i < TRIES; i++)
			taken = try_look(dl, task);
		put_task_stack(task);
	}
	if (task)
		put_task_struct(task);

	stack->taken.size = taken ? sizeof(stack->taken) : 0;
	stack->taken.tid = stack->tid;
	stack->taken.began = stack->began;
}

static void deadline_stack_fn(struct snapshot_job *job)
{
	struct deadline *dl = container_of(job, struct deadline, stack.job);

	take_stack(dl);

	/* Pairs with the atomic_xchg() of the next freeze. */
	atomic_set_release(&dl->stack.pending, 0);
	wake_up_all(&dl->waitq);
}

static void deadline_wake_fn(struct snapshot_job *job)
{
	wake_up_all(&container_of(job, struct deadline, wake_job)->waitq);
}

int deadline_stack_read(struct deadline *dl, struct perf_deadline_stack __user *arg)
{
	struct deadline_stack *stack = &dl->stack;
	int user_size = snapshot_user_size(arg, STACK_SIZE_VER0);
	struct perf_deadline_stack *taken __free(kfree) = NULL;
	void *data __free(kvfree) = NULL;
	u64 buffer;
	u32 room;

	if (user_size < 0)
		return user_size;
	if (get_user(room, &arg->data_size) || copy_from_user(&buffer, &arg->data, sizeof(buffer)))
		return -EFAULT;

	/* A CPU that has its interrupts off holds up the worker. */
	if (!wait_event_timeout(dl->waitq, !atomic_read(&stack->pending),
				msecs_to_jiffies(READ_WAIT_MS)))
		return -ETIMEDOUT;

	/* Through copies, so that a fault here cannot hold up the next look. */
	taken = kzalloc_obj(*taken, GFP_KERNEL);
	data = kvmalloc(dl->attr.stack_size, GFP_KERNEL);
	if (!taken || !data)
		return -ENOMEM;

	scoped_guard(mutex, &stack->mutex) {
		*taken = stack->taken;
		taken->data_size = min(taken->data_size, room);
		memcpy(data, stack->data, taken->data_size);
	}
	if (!taken->size)
		return -ENODATA;

	taken->data = buffer;
	if (copy_to_user(u64_to_user_ptr(buffer), data, taken->data_size))
		return -EFAULT;

	return snapshot_copy_out(arg, user_size, taken, sizeof(*taken));
}

/* Needs deadline_stack_free(), also if it fails. */
int deadline_stack_init(struct deadline *dl)
{
	struct deadline_stack *stack = &dl->stack;
	struct kthread_worker *worker;

	mutex_init(&stack->mutex);

	stack->data = kvmalloc(dl->attr.stack_size, GFP_KERNEL_ACCOUNT);
	if (!stack->data)
		return -ENOMEM;

	worker = kthread_run_worker(0, "perf_late/%d", task_tgid_nr(current));
	if (IS_ERR(worker))
		return PTR_ERR(worker);

	/* Like the set's worker. */
	if (dl->set->job.worker)
		sched_set_fifo_low(worker->task);
	stack->worker = worker;

	/* The set has been made, so these two cannot fail. */
	snapshot_job_init(&stack->job, worker, deadline_stack_fn);
	snapshot_job_init(&dl->wake_job, worker, deadline_wake_fn);
	return 0;
}

void deadline_stack_free(struct deadline *dl)
{
	if (dl->stack.worker) {
		snapshot_job_cancel(&dl->wake_job);
		snapshot_job_cancel(&dl->stack.job);
		kthread_destroy_worker(dl->stack.worker);
	}
	kvfree(dl->stack.data);
}
