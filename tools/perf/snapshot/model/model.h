/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a file says that each thread did, and when. read.c fills this in, and intervals.c makes
 * one account of its several sources. Nothing here knows a cause of a stall. The readers have one
 * thread, and the arrays are as in base/array.h.
 */
#ifndef __PERF_SNAPSHOT_MODEL_MODEL_H
#define __PERF_SNAPSHOT_MODEL_MODEL_H

#include <linux/list.h>

#include "snapshot/base/array.h"
#include "snapshot/base/id-map.h"
#include "snapshot/events/sched.h"
#include "snapshot/file/info.h"

struct snapshot_input;

/**
 * struct model_kernel_stack - A kernel stack, which all samples that have it share
 * @hash: of its addresses
 * @named: the kernel's symbols were known
 * @in_hardirq: it is of a hard interrupt
 * @in_softirq: or of a soft one
 * @raised_here: and the sample's own thread has raised that, as by sending a packet
 * @answers: what model_sample__is_in() has said so far
 * @nr: how many @functions there are
 * @functions: the innermost first, up to where the context began. Those further out are about
 *	whatever was interrupted.
 */
struct model_kernel_stack {
	u64 hash;
	bool named, in_hardirq, in_softirq, raised_here;
	struct strbuf answers;
	unsigned int nr;
	const char *functions[];
};

/**
 * struct model_sample - One sample of a thread. That of index 0 is blank
 * @time: the sample's
 * @number: its place among the file's samples, from 1; or 0 if it has no stack to show
 * @stack: a hash that tells one place in a program from another
 * @argument: the first of its system call, or 0
 * @thread: or NULL for an idle CPU
 * @kernel: or NULL
 * @cpu: where
 * @in_hardirq: by its stack, or else by its tracepoint's flags
 * @in_softirq: likewise
 */
struct model_sample {
	u64 time, number, stack, argument;
	struct model_thread *thread;
	struct model_kernel_stack *kernel;
	int cpu;
	bool in_hardirq, in_softirq;
};

/**
 * struct model_interval - A part of a thread's time. It is in one state, or else a mix of
 *	short ones, for which one sampled wait stands
 * @to: its end
 * @from: its start
 * @waiting: the share in which the thread waited
 * @runnable: and was runnable. It ran in the rest.
 * @own: the sample of where it waited
 * @waker: and of what ended that
 * @cpu: that it had next
 * @last_cpu: that it had before
 * @state: of the wait, an enum snapshot_task_state
 * @preempted: it is runnable, and was not woken for that
 * @open: it had not ended when the file did
 * @implied: only the event that ends it shows it, so it holds back to the last hole at most
 */
struct model_interval {
	u64 to, from;
	float waiting, runnable;
	u32 own, waker;
	s16 cpu, last_cpu;
	u8 state;
	bool preempted, open, implied;
};

/**
 * struct model_account - A sample of --snapshot-stalls about a thread's own past
 * @time: the sample's
 * @wait: its raw data
 * @own: its sample, or 0
 * @cpu: the sample's
 */
struct model_account {
	u64 time;
	struct snapshot_wait wait;
	u32 own;
	int cpu;
};

/**
 * struct model_tick - A sample of the clock, or another with a stack that stands for some time
 * @time: the sample's
 * @sample: its index
 */
struct model_tick {
	u64 time;
	u32 sample;
};

/**
 * struct model_thread - A thread, from one use of its tid to the next
 * @node: in the model's list
 * @pid: its process
 * @tid: itself
 * @comm: its last name
 * @born: or 0 if that was before the file
 * @parent: or NULL
 * @user: it has mappings, and so is not the kernel's
 * @ours: it is the recorder's, or a helper's
 * @exited: before the file's end
 * @switched: its intervals by the context switches, not yet checked against the holes
 * @pending: the one of those that has begun
 * @seen: there is such
 * @woken_early: it was woken before it had left its CPU
 * @accounts: struct model_account
 * @ticks: struct model_tick
 * @deep_ticks: likewise, of a second clock, whose stacks are whole but do not go as far back
 * @task_stacks: likewise, of the stacks that the recorder has read
 * @intervals: the result. Where there is none, the thread was not seen.
 */
struct model_thread {
	struct list_head node;
	u32 pid, tid;
	char comm[16];
	u64 born;
	struct model_thread *parent;
	bool user, ours, exited;

	struct strbuf switched;
	struct model_interval pending;
	bool seen, woken_early;
	struct strbuf accounts, ticks, deep_ticks, task_stacks;
	struct strbuf intervals;
};

/**
 * struct model_cpu_switch - A thread gets a CPU
 * @time: when
 * @thread: it, or NULL for the idle task
 */
struct model_cpu_switch {
	u64 time;
	struct model_thread *thread;
};

/**
 * struct model_cpu - What ran on a CPU
 * @switches: struct model_cpu_switch
 * @ticks: struct model_tick
 */
struct model_cpu {
	struct strbuf switches, ticks;
};

/* A tracepoint that the model is to keep the hits of, with up to two of its numbers. */
struct model_tracepoint {
	const char *name, *fields[2];
};

struct model_hit {
	u64 time;
	struct model_thread *thread;
	u32 values[2];
	int cpu;
};

struct model_log {
	const struct model_tracepoint *tracepoint;
	struct strbuf hits;
};

/* A time for which context switches may be missing. */
struct model_hole {
	u64 to, from;
};

/**
 * struct model - A whole file
 * @info: its description, which is the caller's
 * @profile: or NULL if it was recorded without --snapshot-stalls
 * @arch: that it was recorded on
 * @first: the time of its first sample
 * @end: and that at which it ends
 * @threads: all
 * @by_tid: the latest of each
 * @samples: struct model_sample
 * @kernel_stacks: by their hashes
 * @wakers: the indexes of their samples, by model_wait_key()
 * @cpus: struct model_cpu, by number
 * @logs: struct model_log
 * @holes: struct model_hole, apart and in order
 * @tick_ns: how long a sample of the clock stands for; 0 if there is none
 * @has_switches: of either kind
 * @has_wakings: as a tracepoint
 * @all_switches: of the machine, not only of some threads
 * @other_pids: it was recorded in a pid namespace, so the tracepoints' are not the samples',
 *	and a task outside looks like the idle one
 * @err: the first. Whatever adds to a model notes a lack of memory here, and goes on.
 */
struct model {
	const struct snapshot_info *info;
	const struct snapshot_profile *profile;
	const struct snapshot_arch *arch;
	u64 first, end;
	struct list_head threads;
	struct hashmap by_tid;
	struct strbuf samples;
	struct hashmap kernel_stacks, wakers, cpus;
	struct strbuf logs, holes;
	u64 tick_ns;
	bool has_switches, has_wakings, all_switches, other_pids;
	int err;
};

void model__init(struct model *model, const struct snapshot_info *info,
		 const struct snapshot_arch *arch);
void model__exit(struct model *model);

/* Have the hits of @tracepoint kept. Call this before any record is read. */
void model__keep_hits(struct model *model, const struct model_tracepoint *tracepoint);

/* Read all of an open file. Returns 0, or an error that has been reported. */
int model__read(struct model *model, struct snapshot_input *input);

/* The last step of that, once the model has every record. */
void model__make_intervals(struct model *model);

/* Append to any array. */
void model__add(struct model *model, struct strbuf *array, const void *item, size_t size);

/* A new thread, which takes over its tid; or NULL. */
struct model_thread *model__add_thread(struct model *model, u32 tid);

/* Returns its index, or 0. Pointers to other samples are no longer valid afterwards. */
u32 model__add_sample(struct model *model, struct model_sample sample);

/* Make the kernel stack with that hash from all of its @functions, which must outlive the model. */
struct model_kernel_stack *model__add_kernel_stack(struct model *model, u64 hash,
						   const char *const *functions, unsigned int nr);

static inline const struct model_sample *model__sample(const struct model *model, u32 index)
{
	return (const struct model_sample *)model->samples.buf + index;
}

static inline bool model_sample__in_irq(const struct model_sample *sample)
{
	return sample->in_hardirq || sample->in_softirq;
}

static inline bool model_sample__is_named(const struct model_sample *sample)
{
	return sample->kernel && sample->kernel->named;
}

/* Whether one of @functions is on its kernel stack. That list must be static. */
bool model_sample__is_in(const struct model_sample *sample, const char *const *functions);

/* Whether the frames further out than @function are about something else. */
bool model__begins_context(const struct model *model, const char *function);

/* The kernel function at @address, if the file itself has its name; or NULL. */
const char *model__kernel_function(const struct model *model, u64 address);

/* An array of struct model_hit. It is empty unless model__keep_hits() has asked for them. */
const struct strbuf *model__hits(const struct model *model,
				 const struct model_tracepoint *tracepoint);

/* The thread that had @tid at @time, or NULL. */
struct model_thread *model__thread_at(const struct model *model, u32 tid, u64 time);

/* The last hole that touches that time; or NULL if its context switches are whole. */
const struct model_hole *model__last_hole(const struct model *model, u64 from, u64 to);

/* Whether the scheduler was watched on all CPUs, so that the clock's samples are of all too. */
static inline bool model__sees_all_cpus(const struct model *model)
{
	return model->profile && model->profile->filter;
}

/* Whether the file lists every cgroup that was throttled up to @time. */
static inline bool model__knows_quotas(const struct model *model, u64 time)
{
	return model->profile && model->profile->quotas_read >= time;
}

/* What the waker's and the waiter's samples of one wait have in common. */
static inline long model_wait_key(const struct snapshot_wait *wait)
{
	return wait->id * 31 + wait->tid;
}

#endif /* __PERF_SNAPSHOT_MODEL_MODEL_H */
