/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a file says that each thread did, and when. read.c fills this in, and intervals.c makes
 * one account of its several sources. Nothing here knows a cause of a stall. The readers have one
 * thread, and the arrays are as in base/array.h.
 */
#ifndef __PERF_SNAPSHOT_MODEL_MODEL_H
#define __PERF_SNAPSHOT_MODEL_MODEL_H

#include <linux/list.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "snapshot/base/array.h"
#include "snapshot/base/id-map.h"
#include "snapshot/events/sched.h"
#include "snapshot/file/info.h"

struct snapshot_input;

/* What the recorder reads of a thread is a little later than its time says. */
#define MODEL_READ_LATE_NS	(5 * NSEC_PER_MSEC)

/* A kernel stack or a program's, which all samples that have it share. */
struct model_stack {
	u64 hash;		/* of its addresses */
	bool named;		/* its symbols were known */
	bool in_hardirq;	/* it is of a hard interrupt */
	bool in_softirq;	/* or of a soft one */
	/* And the sample's own thread has raised that, as by sending a packet. */
	bool raised_here;
	struct strbuf answers;	/* what model_sample__is_in() has said so far */
	unsigned int nr;	/* how many @functions there are */
	/*
	 * The innermost first, up to where the context began. Those further out are about whatever
	 * was interrupted.
	 */
	const char *functions[];
};

/* One sample of a thread. That of index 0 is blank. */
struct model_sample {
	u64 time;			/* the sample's */
	/* Its place among the file's samples, from 1; or 0 if it has no stack to show. */
	u64 number;
	u64 stack;			/* a hash that tells one place in a program from another */
	u64 site;			/* of its system call, by model_site(); or 0 */
	/* Like @stack, but the same in all threads and runs of a program. It tells fewer apart. */
	u64 place;
	u64 argument;			/* the first of its system call, or 0 */
	struct model_thread *thread;	/* or NULL for an idle CPU */
	struct model_stack *kernel;	/* or NULL */
	/*
	 * Its innermost frames in the program, where those tell what a futex or a loop is; or
	 * NULL.
	 */
	struct model_stack *user;
	int cpu;			/* where */
	bool in_hardirq;		/* by its stack, or else by its tracepoint's flags */
	bool in_softirq;		/* likewise */
};

/*
 * A part of a thread's time. It is in one state, or else a mix of short ones, for which one
 * sampled wait stands.
 */
struct model_interval {
	u64 to;		/* its end */
	u64 from;	/* its start */
	float waiting;	/* the share in which the thread waited */
	float runnable;	/* and was runnable. It ran in the rest. */
	u32 own;	/* the sample of where it waited */
	u32 waker;	/* and of what ended that */
	/* For a mix that the budget has made long: the mean of its waits, in us. Else 0. */
	u32 coarse_us;
	s16 cpu;	/* that it had next */
	s16 last_cpu;	/* that it had before */
	u8 state;	/* of the wait, an enum snapshot_task_state */
	bool preempted;	/* it is runnable, and was not woken for that */
	bool open;	/* it had not ended when the file did */
	/* Only the event that ends it shows it, so it holds back to the last hole at most. */
	bool implied;
	/* A waking came while it seemed runnable, which after a hole means that it was asleep. */
	bool woken_again;
};

/* @interval may be NULL. */
static inline u64 model_interval__ns(const struct model_interval *interval)
{
	return interval ? interval->to - interval->from : 0;
}

/* A sample of --snapshot-stalls about a thread's own past. */
struct model_account {
	u64 time;			/* the sample's */
	struct snapshot_wait wait;	/* its raw data */
	u32 own;			/* its sample, or 0 */
	int cpu;			/* the sample's */
	struct snapshot_wait_sums sums;	/* zeroes if the file does not have them */
};

/* A sample of the clock, or another with a stack that stands for some time. */
struct model_tick {
	u64 time;	/* the sample's */
	u32 sample;	/* its index */
};

/* A wait that an inspection has come upon. */
struct model_seen_wait {
	u64 time;
	u32 sample;	/* its index. It has no number. */
	u8 state;	/* an enum snapshot_task_state */
};

/* A thread, from one use of its tid to the next. */
struct model_thread {
	struct list_head node;		/* in the model's list */
	u32 pid;			/* its process */
	u32 tid;			/* itself */
	char comm[16];			/* its last name */
	u64 born;			/* or 0 if that was before the file */
	struct model_thread *parent;	/* or NULL */
	struct model_thread *process;	/* the first thread of that, or else this one */
	u32 parent_pid;			/* the process's parent, or 0 */
	u32 cgroup_id;			/* by its samples, or 0; see cgroups.h */
	const char *cgroups;		/* its /proc/PID/cgroup, or NULL */
	bool low_priority;		/* it has asked to come after others */
	bool serves;			/* its process takes connections */
	bool user;			/* it has mappings, and so is not the kernel's */
	bool ours;			/* it is perf's own, or a helper's */
	bool left_out;			/* the user has asked about others */
	bool exited;			/* before the file's end */

	/* Its intervals by the context switches, not yet checked against the holes. */
	struct strbuf switched;
	struct model_interval pending;	/* the one of those that has begun */
	bool seen;			/* there is such */
	u64 woken_at;			/* when it was woken although it seemed awake, or 0 */
	u32 woken_by;			/* the sample of what did that */
	struct strbuf accounts;		/* struct model_account */
	struct strbuf ticks;		/* struct model_tick */
	/* Likewise, of a second clock, whose stacks are whole but do not go as far back. */
	struct strbuf deep_ticks;
	struct strbuf task_stacks;	/* likewise, of the stacks that the recorder has read */
	struct strbuf seen_waits;	/* struct model_seen_wait */
	struct strbuf blockers;		/* struct snapshot_blocker */
	/* The result. Where there is none, the thread was not seen. */
	struct strbuf intervals;
};

/* A thread gets a CPU. */
struct model_cpu_switch {
	u64 time;			/* when */
	struct model_thread *thread;	/* it, or NULL for the idle task */
};

/* What ran on a CPU. */
struct model_cpu {
	struct strbuf switches;	/* struct model_cpu_switch */
	struct strbuf ticks;	/* struct model_tick */
	u64 ticks_since;	/* the clock's ring has lost what came before */
};

#define MODEL_HIT_VALUES	5

/* An event that the model is to keep the hits of. */
struct model_tracepoint {
	const char *name;
	/* Numbers. One that kernels name differently is given as "NEW|OLD". */
	const char *fields[MODEL_HIT_VALUES];
	const char *bytes;	/* an array or a string, or "" for all of the raw data; or NULL */
	bool stacks;		/* the hits are to have theirs */
};

struct model_hit {
	u64 time;
	struct model_thread *thread;
	u64 values[MODEL_HIT_VALUES];
	u32 bytes;		/* see model_hit__bytes() */
	u32 sample;		/* its index if it has a stack, or else 0 */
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

/* A whole file. */
struct model {
	const struct snapshot_info *info;	/* its description, which is the caller's */
	/* Or NULL if it was recorded without --snapshot-stalls. */
	const struct snapshot_profile *profile;
	const struct snapshot_arch *arch;	/* that it was recorded on */
	u64 first;			/* the time of its first sample */
	u64 end;			/* and that at which it ends */
	struct list_head threads;
	struct hashmap by_tid;		/* the latest of each */
	struct strbuf samples;		/* struct model_sample */
	struct hashmap stacks;		/* by their hashes */
	struct hashmap texts;		/* by snapshot_text__id() */
	struct strbuf hit_bytes;	/* of all hits */
	struct hashmap wakers;		/* the indexes of their samples, by model_wait_key() */
	struct hashmap cpus;		/* struct model_cpu, by number */
	struct strbuf logs;		/* struct model_log */
	struct strbuf holes;		/* struct model_hole, apart and in order */
	u64 tick_ns;	/* how long a sample of the clock stands for; 0 if there is none */
	bool has_switches;		/* of either kind */
	bool has_switch_stacks;		/* each with a call chain */
	bool has_wakings;		/* as a tracepoint */
	bool all_switches;		/* of the machine, not only of some threads */
	/*
	 * It was recorded in a pid namespace, so the tracepoints' are not the samples', and a task
	 * outside looks like the idle one.
	 */
	bool other_pids;
	/* The first. Whatever adds to a model notes a lack of memory here, and goes on. */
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

/* Add a hit that has @size @bytes. */
void model__add_hit(struct model *model, struct model_log *log, struct model_hit hit,
		    const void *bytes, size_t size);

#define MODEL_HIT_BYTES_MIN	32

/* Zeroes follow them, and fill them up to at least MODEL_HIT_BYTES_MIN. They are aligned. */
static inline const void *model_hit__bytes(const struct model *model, const struct model_hit *hit)
{
	return model->hit_bytes.buf + hit->bytes;
}

/* Returns a copy that lasts as long as the model. */
const char *model__keep_text(struct model *model, const char *text);

/* Make the kernel stack with that hash from all of its @functions, which must outlive the model. */
struct model_stack *model__add_kernel_stack(struct model *model, u64 hash,
					    const char *const *functions, unsigned int nr);
struct model_stack *model__add_user_stack(struct model *model, u64 hash,
					  const char *const *functions, unsigned int nr);

/* A thread that waits twice with the same two registers is all but surely in the same call. */
static inline u64 model_site(u64 sp, u64 pc)
{
	return sp ? sp * 1099511628211ULL + pc : 0;
}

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

/* Likewise for the frames that it has of the program. */
bool model_sample__calls(const struct model_sample *sample, const char *const *functions);

/* The kernel function that has called the outermost of @functions on its stack, or "". */
const char *model_sample__caller_of(const struct model_sample *sample,
				    const char *const *functions);

/* Whether the frames further out than @function are about something else. */
bool model__begins_context(const struct model *model, const char *function);

/* Whether the file itself names kernel functions; and the one at @address, or NULL. */
bool model__names_kernel(const struct model *model);
const char *model__kernel_function(const struct model *model, u64 address);

/* An array of struct model_hit. It is empty unless model__keep_hits() has asked for them. */
const struct strbuf *model__hits(const struct model *model,
				 const struct model_tracepoint *tracepoint);

/* The thread that had @tid at @time, or NULL. */
struct model_thread *model__thread_at(const struct model *model, u32 tid, u64 time);

/* The first of its intervals that ends after @time, or NULL. */
static inline const struct model_interval *model_thread__at(const struct model_thread *thread,
							    u64 time)
{
	const void *found = snapshot_array__after(&thread->intervals, sizeof(struct model_interval),
						  time);

	return found == snapshot_array__end(&thread->intervals) ? NULL : found;
}

/* The last hole that touches that time; or NULL if its context switches are whole. */
const struct model_hole *model__last_hole(const struct model *model, u64 from, u64 to);

/* Whether a loss of that kind touches that time. */
bool model__has_loss(const struct model *model, enum snapshot_loss_kind kind, u64 from, u64 to);

/* Whether the scheduler was watched on all CPUs, so that the clock's samples are of all too. */
static inline bool model__sees_all_cpus(const struct model *model)
{
	return model->profile && model->profile->filter;
}

/* Whether the long waits have stacks, from a wait filter or from the switches. */
static inline bool model__has_wait_stacks(const struct model *model)
{
	return model->has_switch_stacks ||
	       (model__sees_all_cpus(model) && model->profile->filter != SNAPSHOT_FILTER_SWITCHES);
}

/* Whether the file lists every cgroup that was throttled up to @time. */
static inline bool model__knows_quotas(const struct model *model, u64 time)
{
	return model->profile && model->profile->quotas_read >= time &&
	       model->profile->quotas_since < time;
}

/* What the waker's and the waiter's samples of one wait have in common. */
static inline long model_wait_key(const struct snapshot_wait *wait)
{
	return wait->id * 31 + wait->tid;
}

static inline bool model_is_perf(const char *comm)
{
	return !strcmp(comm, "perf") || strstarts(comm, "perf-");
}

#endif /* __PERF_SNAPSHOT_MODEL_MODEL_H */
