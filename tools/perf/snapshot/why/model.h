/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a file says that each thread did, and when. read.c fills this in, and stretches.c
 * makes one account of its several sources. The readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_WHY_MODEL_H
#define __PERF_SNAPSHOT_WHY_MODEL_H

#include "snapshot/base/id-map.h"
#include "snapshot/file/landmarks.h"
#include "snapshot/analyze/input.h"

/* The arrays here are strbufs. */
#define snapshot_array__nr(array, type)		((array)->len / sizeof(type))
#define snapshot_array__end(array)		((void *)((array)->buf + (array)->len))
#define snapshot_array__for_each(array, item) \
	for (item = (void *)(array)->buf; (void *)item < snapshot_array__end(array); item++)

/* Of one whose items begin with their time, in order: from the first that is after @time. */
#define snapshot_array__for_each_after(array, item, time)				\
	for (item = snapshot_array__after(array, sizeof(*item), time);			\
	     (void *)item < snapshot_array__end(array); item++)

enum snapshot_wait_state {
	SNAPSHOT_SLEEPING,
	SNAPSHOT_BLOCKED,
	SNAPSHOT_STOPPED,
	SNAPSHOT_PARKED,	/* a kernel thread has no work */
};

/**
 * struct snapshot_sighting - One sample of a thread. That of index 0 is blank
 * @time: the sample's
 * @number: its place among the file's samples, from 1; or 0 if it has no stack
 * @stack: a hash of that
 * @lock: what it waits for, if its marks say that it is a lock; or 0
 * @life: the thread, or NULL for an idle CPU
 * @marks: the landmarks on the stack, up to the start of its context
 * @cpu: where
 */
struct snapshot_sighting {
	u64 time, number, stack, lock;
	struct snapshot_life *life;
	u32 marks;
	int cpu;
};

/**
 * struct snapshot_stretch - A part of a thread's time. It is in one state, or else a mix of
 *	short ones, for which one sampled wait stands
 * @to: its end
 * @from: its start
 * @waiting: the share in which the thread waited
 * @runnable: and was runnable. It ran in the rest.
 * @own: the sighting of where it waited
 * @waker: and of what ended that
 * @cpu: that it had next
 * @last_cpu: that it had before
 * @state: of the wait, an enum snapshot_wait_state
 * @preempted: it is runnable, and was not woken for that
 * @open: it had not ended when the file did
 * @implied: only the event that ends it shows it, so it holds back to the last hole at most
 */
struct snapshot_stretch {
	u64 to, from;
	float waiting, runnable;
	u32 own, waker;
	s16 cpu, last_cpu;
	u8 state;
	bool preempted, open, implied;
};

/**
 * struct snapshot_account - A sample of --snapshot-stalls about a thread's own past
 * @time: the sample's
 * @wait: its raw data
 * @own: its sighting, or 0
 * @cpu: the sample's
 */
struct snapshot_account {
	u64 time;
	struct snapshot_wait wait;
	u32 own;
	int cpu;
};

/**
 * struct snapshot_tick - A sample of the clock, or another with a time and a sighting
 * @time: the sample's
 * @sighting: its index
 */
struct snapshot_tick {
	u64 time;
	u32 sighting;
};

/**
 * struct snapshot_life - A thread, from one use of its tid to the next
 * @node: in the model's list
 * @pid: its process
 * @tid: itself
 * @comm: its last name
 * @born: or 0 if that was before the file
 * @parent: or NULL
 * @user: it has mappings, and so is not the kernel's
 * @ours: it is the recorder's, or a helper's
 * @exited: before the file's end
 * @switched: its stretches by the context switches, not yet checked against the holes
 * @pending: the one of those that has begun
 * @seen: there is such
 * @woken_early: it was woken before it had left its CPU
 * @accounts: struct snapshot_account
 * @ticks: struct snapshot_tick
 * @deep_ticks: likewise, of a second clock, whose stacks are whole but do not go as far back
 * @stills: likewise, of the stacks that the recorder has read
 * @stretches: the result. Where there is none, the thread was not seen.
 * @throttles: blame.c's notes on it
 * @has_throttles: those have been made
 */
struct snapshot_life {
	struct list_head node;
	u32 pid, tid;
	char comm[16];
	u64 born;
	struct snapshot_life *parent;
	bool user, ours, exited;

	struct strbuf switched;
	struct snapshot_stretch pending;
	bool seen, woken_early;
	struct strbuf accounts, ticks, deep_ticks, stills;
	struct strbuf stretches;
	struct strbuf throttles;
	bool has_throttles;
};

/**
 * struct snapshot_turn - A thread gets a CPU
 * @time: when
 * @life: it, or NULL for the idle task
 */
struct snapshot_turn {
	u64 time;
	struct snapshot_life *life;
};

/**
 * struct snapshot_cpu - What ran on a CPU
 * @turns: struct snapshot_turn
 * @ticks: struct snapshot_tick
 */
struct snapshot_cpu {
	struct strbuf turns, ticks;
};

/**
 * struct snapshot_deed - A block request is made or done, or a signal to stop is sent
 * @time: when
 * @life: the thread that made or sent it; NULL for a completion
 * @value: the device, or the thread that the signal is for
 * @cpu: where
 */
struct snapshot_deed {
	u64 time;
	struct snapshot_life *life;
	u32 value;
	int cpu;
};

/**
 * struct snapshot_handover - A thread is woken from a lock by another
 * @time: when
 * @waiter: the one
 * @waker: the other
 */
struct snapshot_handover {
	u64 time;
	struct snapshot_life *waiter, *waker;
};

/**
 * struct snapshot_hole - A time for which context switches may be missing
 * @to: its end
 * @from: its start
 */
struct snapshot_hole {
	u64 to, from;
};

/**
 * struct snapshot_model - A whole file
 * @input: the file, which stays open
 * @profile: or NULL if it was recorded without --snapshot-stalls
 * @first: the time of its first sample
 * @end: and that at which it ends
 * @lives: all
 * @by_tid: the latest of each
 * @sightings: struct snapshot_sighting
 * @wakers: their indexes, by the id of a wait
 * @locks: for each, an array of struct snapshot_handover
 * @cpus: struct snapshot_cpu, by number
 * @requests: struct snapshot_deed
 * @stops: likewise
 * @holes: struct snapshot_hole, apart and in order
 * @tick_ns: how long a sample of the clock stands for; 0 if there is none
 * @has_switches: of either kind
 * @has_wakings: as a tracepoint
 * @all_switches: of the machine, not only of some threads
 * @other_pids: it was recorded in a pid namespace, so the tracepoints' are not the samples',
 *	and a task outside looks like the idle one
 * @err: the first
 */
struct snapshot_model {
	struct snapshot_input input;
	const struct snapshot_profile *profile;
	u64 first, end;
	struct list_head lives;
	struct hashmap by_tid;
	struct strbuf sightings;
	struct hashmap wakers, locks;
	struct hashmap cpus;
	struct strbuf requests, stops, holes;
	u64 tick_ns;
	bool has_switches, has_wakings, all_switches, other_pids;
	int err;
};

/**
 * snapshot_model__open() - open a file
 * @model: gets it, and needs snapshot_model__exit() in any case
 * @path: or NULL for perf.data
 * @force: even if it is another user's
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_model__open(struct snapshot_model *model, const char *path, bool force);

/**
 * snapshot_model__read() - read its records
 * @model: one that is open
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_model__read(struct snapshot_model *model);

/**
 * snapshot_model__make_stretches() - the last step of that
 * @model: has all records
 */
void snapshot_model__make_stretches(struct snapshot_model *model);

/**
 * snapshot_model__exit() - free it
 * @model: the model
 */
void snapshot_model__exit(struct snapshot_model *model);

/**
 * snapshot_model__add() - append to an array, and remember if that fails
 * @model: the model
 * @array: any
 * @item: what to append
 * @size: of that
 */
void snapshot_model__add(struct snapshot_model *model, struct strbuf *array, const void *item,
			 size_t size);

/**
 * snapshot_model__sighting() - look a sighting up
 * @model: the model
 * @index: any that it has given out, or 0
 *
 * Return: It. Valid until the next is added.
 */
static inline const struct snapshot_sighting *
snapshot_model__sighting(const struct snapshot_model *model, u32 index)
{
	return (const struct snapshot_sighting *)model->sightings.buf + index;
}

/**
 * snapshot_model__life_at() - find a thread
 * @model: the model
 * @tid: its number
 * @time: at which it had that
 *
 * Return: It, or NULL.
 */
struct snapshot_life *snapshot_model__life_at(const struct snapshot_model *model, u32 tid,
					      u64 time);

/**
 * snapshot_model__last_hole() - find out whether the context switches of some time are whole
 * @model: the model
 * @from: its start
 * @to: its end
 *
 * Return: The last hole that it touches, or NULL.
 */
const struct snapshot_hole *snapshot_model__last_hole(const struct snapshot_model *model, u64 from,
						      u64 to);

/**
 * snapshot_model__handovers() - find when a lock changed hands
 * @model: the model
 * @waiter: the sighting of a thread that waits for it
 *
 * Return: An array of struct snapshot_handover, or NULL.
 */
const struct strbuf *snapshot_model__handovers(const struct snapshot_model *model,
					       const struct snapshot_sighting *waiter);

/**
 * snapshot_model__landmark() - find a kernel function among those that the file lists
 * @model: the model
 * @ip: an address
 *
 * Return: It, or NULL.
 */
const struct snapshot_landmark *snapshot_model__landmark(const struct snapshot_model *model,
							 u64 ip);

/**
 * snapshot_wait__key() - make what a wait's two samples have in common
 * @wait: the raw data of either
 *
 * Return: The key to the model's wakers.
 */
static inline long snapshot_wait__key(const struct snapshot_wait *wait)
{
	return wait->id * 31 + wait->tid;
}

/**
 * snapshot_array__after() - search an array whose items begin with their time, in order
 * @array: the array
 * @size: of an item
 * @time: any
 *
 * Return: The first item that is later, or the array's end.
 */
void *snapshot_array__after(const struct strbuf *array, size_t size, u64 time);

/**
 * snapshot_array__sort() - put such an array in order
 * @array: the array
 * @size: of an item
 */
void snapshot_array__sort(const struct strbuf *array, size_t size);

#endif /* __PERF_SNAPSHOT_WHY_MODEL_H */
