// SPDX-License-Identifier: GPL-2.0
/*
 * The wait filter: of all waits, it lets those through that wait-rules.h chooses. The tasks'
 * addresses are only keys, so this needs no BTF from Linux 5.18 on.
 */
#include "vmlinux.h"
#include <bpf/bpf_helpers.h>

#include "../../file/socket.h"
#include "../../file/wait.h"
#include "../socket-waking.h"
#include "../wait-budget.h"
#include "../wait-rules.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(__u64));
	__uint(value_size, sizeof(struct snapshot_wait_task));
	__uint(max_entries, 1);
} tasks SEC(".maps");

struct cpu {
	/* The key in @tasks of the thread that it is switching to, or 0 if that is not due. */
	__u64 due;
	struct snapshot_wait_sample sample;	/* of that thread */
	struct snapshot_wait_budget budget;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct cpu));
	__uint(max_entries, 1);
} cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} waits SEC(".maps"), long_waits SEC(".maps"), stacks SEC(".maps");

/* Before 5.18, sched_switch does not pass the state, which is this far into a task. */
const __u32 state_offset;

/* Where the user's two registers are in a struct pt_regs; or 0 before 5.15, which hides that. */
const __u32 sp_offset, pc_offset;

/* There are @long_waits and @stacks too. With a spill, @waits does for all. */
const __u32 twins;

__u64 started;
__u64 untracked;

/* The compiler must not take it for 0. The verifier knows it, and drops the other path. */
static __always_inline __u32 setting(const __u32 *constant)
{
	barrier_var(constant);
	return *constant;
}

static __always_inline struct cpu *this_cpu(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&cpus, &zero);
}

static __always_inline void output(void *ctx, struct snapshot_wait_sample *sample)
{
	/* Whole stacks are large, so they have rings apart, which go round sooner. */
	if (setting(&twins) && sample->wait.busy >= SNAPSHOT_TIMEOUT_MIN_NS)
		bpf_perf_event_output(ctx, &stacks, THIS_CPU, sample, sizeof(*sample));

	if (setting(&twins) && snapshot_wait__is_long(&sample->wait))
		bpf_perf_event_output(ctx, &long_waits, THIS_CPU, sample, sizeof(*sample));
	else
		bpf_perf_event_output(ctx, &waits, THIS_CPU, sample, sizeof(*sample));
}

/* A thread that sleeps twice with the same two registers is all but surely in the same call. */
static __always_inline __u32 current_place(void)
{
	const __u32 sp = setting(&sp_offset), pc = setting(&pc_offset);
	void *regs;

	if (!sp)
		return 0;

	/* The verifier knows the type and the offsets, so these loads need no helper. */
	regs = (void *)bpf_task_pt_regs(bpf_get_current_task_btf());
	return *(__u64 *)(regs + sp) * 31 + *(__u64 *)(regs + pc);
}

static __always_inline struct snapshot_wait_task *add(__u64 key, __u64 time, __u32 kind)
{
	struct snapshot_wait_task task = { };

	snapshot_wait_task__restart(&task, time, kind);
	task.wait.state = kind == SNAPSHOT_WAIT_ASLEEP ? SNAPSHOT_TASK_SLEEPS : 0;
	if (bpf_map_update_elem(&tasks, &key, &task, BPF_ANY))
		untracked++;
	return bpf_map_lookup_elem(&tasks, &key);
}

static __always_inline void leaves(void *ctx, struct cpu *cpu, __u64 key, __u64 now, __u32 state)
{
	__u64 ids = bpf_get_current_pid_tgid();
	struct snapshot_wait_sample sample;
	struct snapshot_wait_task *task;

	/* The idle task */
	if (!ids)
		return;

	task = bpf_map_lookup_elem(&tasks, &key) ?: add(key, now, SNAPSHOT_WAIT_RUNNING);
	if (!task)
		return;

	task->pid = ids >> 32;
	task->wait.tid = ids;
	if (!(state & SNAPSHOT_TASK_DEAD)) {
		snapshot_wait_task__leaves(task, now, state, bpf_get_smp_processor_id(),
					   state ? current_place() : 0);
		return;
	}

	if (task->wait.kind == SNAPSHOT_WAIT_RUNNING &&
	    snapshot_wait_budget__spend(&cpu->budget, &task->sums, now, SNAPSHOT_REASON_AWAKE,
					snapshot_ago(now, task->wait.since))) {
		snapshot_wait_task__report(task, now, SNAPSHOT_WAIT_RUNNING, &sample);
		output(ctx, &sample);
	}
	bpf_map_delete_elem(&tasks, &key);
}

static __always_inline __u32 state_of_prev(__u64 *args)
{
	__u32 state = 0;

	if (!setting(&state_offset))
		return args[3];

	bpf_probe_read_kernel(&state, sizeof(state), (void *)args[1] + setting(&state_offset));
	return state;
}

/* The arguments are: preempt, prev, next, and perhaps prev_state. */
SEC("raw_tp/sched_switch")
int on_switch(__u64 *args)
{
	__u64 now = bpf_ktime_get_ns(), next = args[2];
	struct snapshot_wait_task *task;
	struct cpu *cpu = this_cpu();

	if (!cpu)
		return 0;

	leaves(args, cpu, args[1], now, args[0] ? 0 : state_of_prev(args));
	task = bpf_map_lookup_elem(&tasks, &next);
	if (task && snapshot_wait_task__runs(task, now, &cpu->budget, &cpu->sample))
		cpu->due = next;
	return 0;
}

SEC("raw_tp/sched_waking")
int on_waking(__u64 *args)
{
	__u64 now = bpf_ktime_get_ns(), key = args[0];
	struct snapshot_wait_sample sample;
	struct snapshot_wait_task *task;
	struct cpu *cpu = this_cpu();

	task = bpf_map_lookup_elem(&tasks, &key) ?: add(key, started, SNAPSHOT_WAIT_ASLEEP);
	if (task && cpu && snapshot_wait_task__woken(task, now, &cpu->budget)) {
		snapshot_wait_task__report(task, now, SNAPSHOT_WAIT_WAKER, &sample);
		output(args, &sample);
	}
	return report_socket(args);
}

SEC("raw_tp/sched_wakeup_new")
int on_birth(__u64 *args)
{
	add(args[0], bpf_ktime_get_ns(), SNAPSHOT_WAIT_RUNNABLE);
	return 0;
}

static __always_inline int resumes(void *ctx)
{
	struct cpu *cpu = this_cpu();

	if (!cpu || !cpu->due)
		return 0;

	/* The kernel can skip this program for a task, whose wait must not go to the next. */
	if (cpu->due == bpf_get_current_task())
		output(ctx, &cpu->sample);
	cpu->due = 0;
	return 0;
}

SEC("?raw_tp/sched_exit_tp")
int on_resume(void *ctx)
{
	return resumes(ctx);
}

/* On finish_task_switch(), for kernels before 6.15. */
SEC("?kprobe")
int on_resume_probe(void *ctx)
{
	return resumes(ctx);
}

char LICENSE[] SEC("license") = "GPL";
