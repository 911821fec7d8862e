// SPDX-License-Identifier: GPL-2.0
/*
 * The wait filter: of all waits, it lets those through that wait-rules.h chooses. The tasks'
 * addresses are only keys, so this needs no BTF from Linux 5.18 on.
 */
#include "vmlinux.h"
#include <bpf/bpf_helpers.h>

#include "../../file/wait.h"
#include "../wait-rules.h"

#define THIS_CPU	0xffffffffULL

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(__u64));
	__uint(value_size, sizeof(struct snapshot_wait_task));
	__uint(max_entries, 1);
} tasks SEC(".maps");

struct due_wait {
	__u64 task;	/* its key in @tasks, or 0 if no wait is due */
	struct snapshot_wait wait;
};

/* For the thread that this CPU is switching to. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct due_wait));
	__uint(max_entries, 1);
} due SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} waits SEC(".maps"), long_waits SEC(".maps"), stacks SEC(".maps");

/* Before 5.18, sched_switch does not pass the state, which is this far into a task. */
const __u32 state_offset;

__u64 started;
__u64 untracked;

static __always_inline void output(void *ctx, struct snapshot_wait *wait)
{
	/* Whole stacks are large, so they have rings apart, which go round sooner. */
	if (wait->busy >= SNAPSHOT_TIMEOUT_MIN_NS)
		bpf_perf_event_output(ctx, &stacks, THIS_CPU, wait, sizeof(*wait));

	if (snapshot_wait__is_long(wait))
		bpf_perf_event_output(ctx, &long_waits, THIS_CPU, wait, sizeof(*wait));
	else
		bpf_perf_event_output(ctx, &waits, THIS_CPU, wait, sizeof(*wait));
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

static __always_inline void leaves(void *ctx, __u64 key, __u64 now, __u32 state)
{
	__u64 ids = bpf_get_current_pid_tgid();
	struct snapshot_wait_task *task;
	struct snapshot_wait wait;

	/* The idle task */
	if (!ids)
		return;

	task = bpf_map_lookup_elem(&tasks, &key) ?: add(key, now, SNAPSHOT_WAIT_RUNNING);
	if (!task)
		return;

	task->pid = ids >> 32;
	task->wait.tid = ids;
	if (!(state & SNAPSHOT_TASK_DEAD)) {
		snapshot_wait_task__leaves(task, now, state, bpf_get_smp_processor_id());
		return;
	}

	snapshot_wait_task__report(task, now, SNAPSHOT_WAIT_RUNNING, &wait);
	if (task->wait.kind == SNAPSHOT_WAIT_RUNNING && wait.since >= SNAPSHOT_WAIT_NS)
		output(ctx, &wait);
	bpf_map_delete_elem(&tasks, &key);
}

static __always_inline __u32 state_of_prev(__u64 *args)
{
	const __u32 *offset = &state_offset;
	__u32 state = 0;

	/* The compiler must not take it for 0. The verifier knows it, and drops the other path. */
	barrier_var(offset);
	if (!*offset)
		return args[3];

	bpf_probe_read_kernel(&state, sizeof(state), (void *)args[1] + *offset);
	return state;
}

/* The arguments are: preempt, prev, next, and perhaps prev_state. */
SEC("raw_tp/sched_switch")
int on_switch(__u64 *args)
{
	__u64 now = bpf_ktime_get_ns(), next = args[2];
	struct snapshot_wait_task *task;
	struct snapshot_wait wait;
	struct due_wait *slot;
	__u32 zero = 0;

	leaves(args, args[1], now, args[0] ? 0 : state_of_prev(args));
	task = bpf_map_lookup_elem(&tasks, &next);
	if (!task || !snapshot_wait_task__runs(task, now, &wait))
		return 0;

	slot = bpf_map_lookup_elem(&due, &zero);
	if (slot)
		*slot = (struct due_wait){ next, wait };
	return 0;
}

SEC("raw_tp/sched_waking")
int on_waking(__u64 *args)
{
	__u64 now = bpf_ktime_get_ns(), key = args[0];
	struct snapshot_wait_task *task;
	struct snapshot_wait wait;

	task = bpf_map_lookup_elem(&tasks, &key) ?: add(key, started, SNAPSHOT_WAIT_ASLEEP);
	if (task && snapshot_wait_task__woken(task, now)) {
		snapshot_wait_task__report(task, now, SNAPSHOT_WAIT_WAKER, &wait);
		output(args, &wait);
	}
	return 0;
}

SEC("raw_tp/sched_wakeup_new")
int on_birth(__u64 *args)
{
	add(args[0], bpf_ktime_get_ns(), SNAPSHOT_WAIT_RUNNABLE);
	return 0;
}

static __always_inline int resumes(void *ctx)
{
	__u32 zero = 0;
	struct due_wait *slot = bpf_map_lookup_elem(&due, &zero);

	if (!slot || !slot->task)
		return 0;

	/* The kernel can skip this program for a task, whose wait must not go to the next. */
	if (slot->task == bpf_get_current_task())
		output(ctx, &slot->wait);
	slot->task = 0;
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
