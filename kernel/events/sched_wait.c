// SPDX-License-Identifier: GPL-2.0
/*
 * The sched_wait PMU: samples of long waits, and compact context switches.
 *
 * See Documentation/userspace-api/perf_sched_wait.rst.
 */

#include <linux/bitfield.h>
#include <linux/device.h>
#include <linux/percpu.h>
#include <linux/perf_snapshot.h>
#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/ptrace.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>
#include <trace/events/sched.h>

#include "internal.h"
#include "sched_wait.h"
#include "wait_account.h"

#define NR_EVENTS	(PERF_SCHED_WAIT_SWITCHES + 1)

/**
 * struct wait_cpu - One CPU's share. Only it touches this, with interrupts off
 * @events: Those that are scheduled in, by kind. Stopped ones stay here, since an NMI
 *	that throttles a group stops its members.
 * @budget: What it has spent on samples of accounts.
 * @switched: When the last switch was, or 0 once the task that came has been seen to.
 */
struct wait_cpu {
	struct hlist_head	events[NR_EVENTS];
	struct wait_budget	budget;
	u64			switched;
};

static DEFINE_PER_CPU(struct wait_cpu, wait_cpus);

/* On, and the probes registered, while there is any event. */
DEFINE_STATIC_KEY_FALSE(perf_wait_key);

/* Protects the list, and the writing of the variables that follow. */
static DEFINE_MUTEX(wait_mutex);

/* The events that are not inherited, by hw_perf_event::tp_list. */
static LIST_HEAD(wait_events);

/* The least threshold and the largest budget of the events that want accounts. */
static u64 wait_threshold __read_mostly;
static u32 wait_cost __read_mostly;

/* Counts the times that the PMU has come into use, and says when the last was. */
static u32 wait_epoch __read_mostly;
static u64 wait_started __read_mostly;

static struct pmu wait_pmu;

#define for_each_wait_event(event, cpu, kind)	\
	hlist_for_each_entry(event, &(cpu)->events[kind], hlist_entry)

static inline unsigned int kind_of(const struct perf_event *event)
{
	return FIELD_GET(PERF_SCHED_WAIT_EVENT, event->attr.config);
}

static inline u32 budget_of(const struct perf_event *event)
{
	return FIELD_GET(PERF_SCHED_WAIT_BUDGET, event->attr.config);
}

static __always_inline struct wait_limits wait_limits(void)
{
	return (struct wait_limits){ READ_ONCE(wait_threshold), READ_ONCE(wait_cost) };
}

/* A task that sleeps twice with the same two registers is all but surely in the same call. */
static __always_inline u32 current_place(void)
{
	struct pt_regs *regs = task_pt_regs(current);

	if (current->flags & PF_KTHREAD)
		return 0;
	return user_stack_pointer(regs) * 31 + instruction_pointer(regs);
}

static noinline void open_account(struct task_struct *task, u64 since, u8 kind)
{
	struct perf_wait_account *account = &task->perf_wait;

	memset(account, 0, sizeof(*account));
	wait_restart(account, since, kind);
	account->state = kind == PERF_WAIT_ASLEEP ? READ_ONCE(task->__state) : 0;
	account->cpu = task_cpu(task);
	WRITE_ONCE(account->epoch, READ_ONCE(wait_epoch));
}

static __always_inline bool has_account(const struct task_struct *task)
{
	return likely(READ_ONCE(task->perf_wait.epoch) == READ_ONCE(wait_epoch));
}

/* The sample is of current, here. */
static noinline void sample(struct perf_event *event, u64 period, void *fields, u32 size)
{
	struct perf_raw_record raw = { .frag = { .data = fields, .size = size } };
	struct perf_sample_data data;
	struct pt_regs regs = { };

	if (event->hw.state)
		return;

	local64_add(period, &event->count);
	if (!is_sampling_event(event))
		return;

	perf_fetch_caller_regs(&regs);
	perf_sample_data_init(&data, 0, period);
	if (fields)
		perf_sample_save_raw_data(&data, event, &raw);
	perf_event_output(event, &data, &regs);
}

static noinline void sample_account(struct wait_cpu *cpu, struct task_struct *task, u64 now,
				    u32 kind)
{
	struct {
		struct perf_wait wait;
		struct perf_wait_sums sums;
	} raw = { wait_report(task, now, kind), wait_sums(&task->perf_wait) };
	struct perf_event *event;

	for_each_wait_event(event, cpu, PERF_SCHED_WAIT_ACCOUNTS) {
		u64 least = (u64)lower_32_bits(event->attr.config2) * NSEC_PER_USEC;
		u64 limit = (u64)upper_32_bits(event->attr.config2) * NSEC_PER_USEC;

		if (raw.wait.busy >= least && (!limit || raw.wait.busy < limit))
			sample(event, 1, &raw, budget_of(event) ? sizeof(raw) : sizeof(raw.wait));
	}
}

static __always_inline void sample_if_long(struct wait_cpu *cpu, unsigned int kind, u64 to,
					   u64 from)
{
	struct perf_event *event;

	for_each_wait_event(event, cpu, kind) {
		if (to > from && to - from >= event->attr.config1)
			sample(event, to - from, NULL, 0);
	}
}

struct switch_sample {
	struct perf_event_header	header;
	u64				id, ip;
	u32				pid, tid;
	u64				time, addr;
};

/* There is one of these for each switch, so it does without perf_prepare_sample(). */
static void write_switch(struct perf_event *event, u64 now, unsigned long ip, u64 addr)
{
	struct perf_sample_data scratch __uninitialized;
	struct perf_output_handle handle __uninitialized;
	const struct switch_sample record = {
		.header	= { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, sizeof(record) },
		.id	= event->id,
		.ip	= ip,
		.pid	= current->tgid,
		.tid	= current->pid,
		.time	= event->clock == ktime_get_mono_fast_ns ? now : event->clock(),
		.addr	= addr,
	};

	if (event->hw.state)
		return;

	local64_inc(&event->count);
	if (!perf_output_begin(&handle, &scratch, event, sizeof(record))) {
		perf_output_put(&handle, record);
		perf_output_end(&handle);
	}
	perf_snapshot_overflow(event);
}

static __always_inline u64 switch_fields(const struct task_struct *task)
{
	return FIELD_PREP(PERF_SWITCH_TID, task->pid) |
	       FIELD_PREP(PERF_SWITCH_PRIO, task->prio + 1);
}

static __always_inline u64 reported_state(bool preempt, unsigned int state)
{
	if (preempt)
		return TASK_REPORT_MAX;

	return BIT(__task_state_index(state, current->exit_state)) >> 1;
}

static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int state)
{
	struct wait_cpu *cpu = this_cpu_ptr(&wait_cpus);
	const u64 now = ktime_get_mono_fast_ns();
	struct perf_event *event;

	for_each_wait_event(event, cpu, PERF_SCHED_WAIT_SWITCHES) {
		write_switch(event, now, _RET_IP_, switch_fields(next) |
			     FIELD_PREP(PERF_SWITCH_PREV_PRIO, prev->prio + 1) |
			     FIELD_PREP(PERF_SWITCH_PREV_STATE, reported_state(preempt, state)));
	}

	cpu->switched = next->pid ? now : 0;
	if (!prev->pid)
		return;

	if (!has_account(prev))
		open_account(prev, now, PERF_WAIT_RUNNING);

	if (unlikely(!preempt && state == TASK_DEAD) &&
	    wait_spend(&cpu->budget, wait_limits(), &prev->perf_wait, now, PERF_WAIT_AWAKE,
		       wait_ago(now, prev->perf_wait.since)))
		sample_account(cpu, prev, now, PERF_WAIT_RUNNING);

	wait_leaves(&prev->perf_wait, now, preempt ? 0 : state, current_place());
}

/* From finish_task_switch(), once the events of current are scheduled in. */
void perf_wait_resume(void)
{
	struct perf_wait_account *account = &current->perf_wait;
	struct wait_cpu *cpu = this_cpu_ptr(&wait_cpus);
	const u64 now = cpu->switched;

	cpu->switched = 0;
	if (!now)
		return;

	if (!has_account(current) || !wait_ends(account, now)) {
		open_account(current, now, PERF_WAIT_RUNNING);
		return;
	}

	sample_if_long(cpu, PERF_SCHED_WAIT_BLOCKED, account->woken, account->slept);
	sample_if_long(cpu, PERF_SCHED_WAIT_RUNNABLE, now, account->woken);

	if (likely(!wait_is_due(account, now, &cpu->budget, wait_limits()))) {
		wait_add_up(account, now);
		return;
	}

	sample_account(cpu, current, now, PERF_WAIT_RESUMED);
	wait_restart(account, now, PERF_WAIT_RUNNING);
}

static void on_waking(void *data, struct task_struct *task)
{
	struct perf_event *event;
	struct wait_cpu *cpu;
	u64 now;

	guard(irqsave)();
	cpu = this_cpu_ptr(&wait_cpus);
	now = ktime_get_mono_fast_ns();

	for_each_wait_event(event, cpu, PERF_SCHED_WAIT_SWITCHES) {
		write_switch(event, now, _RET_IP_, PERF_SWITCH_WAKING | switch_fields(task) |
			     FIELD_PREP(PERF_SWITCH_CONTEXT, interrupt_context_level()) |
			     FIELD_PREP(PERF_SWITCH_CPU, task_cpu(task)));
	}

	/* One that has not left a CPU since the start has been asleep since, or running. */
	if (!has_account(task)) {
		if (task_curr(task))
			return;
		open_account(task, READ_ONCE(wait_started), PERF_WAIT_ASLEEP);
	}

	if (wait_is_woken(&task->perf_wait, now, &cpu->budget, wait_limits()))
		sample_account(cpu, task, now, PERF_WAIT_WAKER);
}

static void on_birth(void *data, struct task_struct *task)
{
	open_account(task, ktime_get_mono_fast_ns(), PERF_WAIT_RUNNABLE);
}

/* Returns false if no thread has a number from @nr on. */
static bool next_thread_from(int *nr, struct perf_wait_thread *thread, u64 now)
{
	struct task_struct *task;
	struct pid *pid;

	guard(rcu)();
	pid = find_ge_pid(*nr, &init_pid_ns);
	if (!pid)
		return false;

	*nr = pid_nr(pid) + 1;
	*thread = (struct perf_wait_thread){ };
	task = pid_task(pid, PIDTYPE_PID);
	if (!task || task->exit_state || READ_ONCE(task->__state) == TASK_NEW || !has_account(task))
		return true;

	/* The task does not stand still for this. */
	thread->wait = data_race(wait_report(task, now, 0));
	thread->pid = task->tgid;
	thread->nr_waits = READ_ONCE(task->perf_wait.nr_waits);
	thread->longest = READ_ONCE(task->perf_wait.longest);
	return true;
}

long perf_wait_list(struct perf_event *event, struct perf_wait_list __user *arg)
{
	const u64 now = ktime_get_mono_fast_ns();
	struct perf_wait_thread __user *threads;
	struct perf_wait_thread thread;
	struct perf_wait_list list;
	u32 found = 0;

	if (READ_ONCE(event->pmu) != &wait_pmu || kind_of(event) != PERF_SCHED_WAIT_ACCOUNTS)
		return -ENOTTY;
	if (copy_from_user(&list, arg, sizeof(list)))
		return -EFAULT;
	if (list.size != sizeof(list))
		return -EINVAL;

	threads = u64_to_user_ptr(list.threads);
	for (int nr = 1; next_thread_from(&nr, &thread, now); cond_resched()) {
		if (thread.wait.kind && found++ < list.nr &&
		    copy_to_user(threads++, &thread, sizeof(thread)))
			return -EFAULT;
	}
	return put_user(found, &arg->nr);
}

static void stop_probes(void)
{
	static_branch_disable(&perf_wait_key);
	unregister_trace_sched_switch(on_switch, NULL);
	unregister_trace_sched_waking(on_waking, NULL);
	unregister_trace_sched_wakeup_new(on_birth, NULL);

	/* No probe may see the next epoch begin. */
	tracepoint_synchronize_unregister();
}

static int start_probes(void)
{
	int cpu, err;

	for_each_possible_cpu(cpu) {
		per_cpu(wait_cpus, cpu).budget = (struct wait_budget){ };
		per_cpu(wait_cpus, cpu).switched = 0;
	}

	/* A child starts with a copy of its parent's account, so births come first. */
	WRITE_ONCE(wait_epoch, wait_epoch + 1 ?: 1);
	WRITE_ONCE(wait_started, ktime_get_mono_fast_ns());
	static_branch_enable(&perf_wait_key);
	err = register_trace_sched_wakeup_new(on_birth, NULL) ?:
	      register_trace_sched_switch(on_switch, NULL) ?:
	      register_trace_sched_waking(on_waking, NULL);
	if (err)
		stop_probes();
	return err;
}

static void choose_limits(void)
{
	struct perf_event *event;
	u64 least = U64_MAX;
	u32 cost = NSEC_PER_SEC;

	list_for_each_entry(event, &wait_events, hw.tp_list) {
		if (kind_of(event) != PERF_SCHED_WAIT_ACCOUNTS)
			continue;

		least = min(least, event->attr.config1);
		cost = budget_of(event) ? min(cost, (u32)NSEC_PER_SEC / budget_of(event)) : 0;
	}
	WRITE_ONCE(wait_cost, cost);
	WRITE_ONCE(wait_threshold, least);
}

static void wait_event_destroy(struct perf_event *event)
{
	guard(mutex)(&wait_mutex);

	list_del(&event->hw.tp_list);
	choose_limits();
	if (list_empty(&wait_events))
		stop_probes();
}

static int check_attr(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const unsigned int kind = kind_of(event);

	/* All of it happens in the kernel, and a caller who may not see that learns nothing. */
	if (attr->exclude_kernel)
		return -EINVAL;

	if (kind >= NR_EVENTS || attr->config & ~(PERF_SCHED_WAIT_EVENT | PERF_SCHED_WAIT_BUDGET) ||
	    ((attr->config2 || budget_of(event)) && kind != PERF_SCHED_WAIT_ACCOUNTS))
		return -EINVAL;

	/* Samples are written without an overflow. */
	if (has_branch_stack(event) || attr->sigtrap || !is_default_overflow_handler(event))
		return -EOPNOTSUPP;

	if (kind < PERF_SCHED_WAIT_ACCOUNTS)
		return 0;

	/* These two tell of other tasks, as the scheduler's tracepoints do. */
	if (event->hw.target || event->ns != &init_pid_ns)
		return -EOPNOTSUPP;

	if (kind == PERF_SCHED_WAIT_ACCOUNTS ? !attr->config1 :
	    attr->config1 || attr->sample_type != PERF_SWITCH_SAMPLE_TYPE)
		return -EINVAL;

	return perfmon_capable() ? 0 : -EACCES;
}

static int wait_event_init(struct perf_event *event)
{
	int err;

	if (event->attr.type != wait_pmu.type)
		return -ENOENT;

	/* A parent outlives those that are inherited from it. */
	if (event->parent)
		return 0;

	err = check_attr(event);
	if (err)
		return err;

	guard(mutex)(&wait_mutex);

	if (list_empty(&wait_events)) {
		choose_limits();
		err = start_probes();
		if (err)
			return err;
	}

	list_add(&event->hw.tp_list, &wait_events);
	choose_limits();
	event->destroy = wait_event_destroy;
	return 0;
}

static void wait_event_start(struct perf_event *event, int flags)
{
	event->hw.state = 0;
}

static void wait_event_stop(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED;
}

static int wait_event_add(struct perf_event *event, int flags)
{
	event->hw.state = flags & PERF_EF_START ? 0 : PERF_HES_STOPPED;
	hlist_add_head(&event->hlist_entry, &this_cpu_ptr(&wait_cpus)->events[kind_of(event)]);
	return 0;
}

static void wait_event_del(struct perf_event *event, int flags)
{
	hlist_del(&event->hlist_entry);
}

static void wait_event_read(struct perf_event *event)
{
}

PMU_FORMAT_ATTR(event,		"config:0-7");
PMU_FORMAT_ATTR(budget,		"config:16-31");
PMU_FORMAT_ATTR(threshold,	"config1:0-63");
PMU_FORMAT_ATTR(min_us,		"config2:0-31");
PMU_FORMAT_ATTR(max_us,		"config2:32-63");

static struct attribute *wait_format_attrs[] = {
	&format_attr_event.attr,
	&format_attr_budget.attr,
	&format_attr_threshold.attr,
	&format_attr_min_us.attr,
	&format_attr_max_us.attr,
	NULL
};

static const struct attribute_group wait_format_group = {
	.name	= "format",
	.attrs	= wait_format_attrs,
};

/* The other two need a reader that knows them, so "perf list" does not offer them. */
PMU_EVENT_ATTR_STRING(blocked, wait_attr_blocked, "event=0");
PMU_EVENT_ATTR_STRING(runnable, wait_attr_runnable, "event=1");

static struct attribute *wait_event_attrs[] = {
	&wait_attr_blocked.attr.attr,
	&wait_attr_runnable.attr.attr,
	NULL
};

static const struct attribute_group wait_event_group = {
	.name	= "events",
	.attrs	= wait_event_attrs,
};

static const struct attribute_group *wait_groups[] = {
	&wait_format_group,
	&wait_event_group,
	NULL
};

static struct pmu wait_pmu = {
	.task_ctx_nr	= perf_sw_context,
	.capabilities	= PERF_PMU_CAP_NO_NMI,
	.attr_groups	= wait_groups,
	.event_init	= wait_event_init,
	.add		= wait_event_add,
	.del		= wait_event_del,
	.start		= wait_event_start,
	.stop		= wait_event_stop,
	.read		= wait_event_read,
};

static int __init sched_wait_init(void)
{
	return perf_pmu_register(&wait_pmu, "sched_wait", -1);
}
device_initcall(sched_wait_init);
