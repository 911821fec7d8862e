// SPDX-License-Identifier: GPL-2.0
/*
 * Pairing the exits of a function with its entries.
 *
 * The stack pointer is the same at both, and is no other open call's in that
 * process. So recursion needs no count, and a fiber may yield, or move to another
 * thread. Go moves its stacks, and so a call there is known by its goroutine and
 * its depth.
 *
 * Once a call is overdue, the others that its thread has open are part of that
 * stall, and are timed no further.
 */
#include <errno.h>
#include <stdint.h>

#include "snapshot/trigger/calls.h"

/* A throw from further down than this was on another stack, a signal's or a fiber's. */
#define STACK_MAX	(7 << 20)

/* In that case, only the frames this far below the landing count as unwound. */
#define STACK_NEAR	(64 << 10)

struct key {
	u32 pid;
	u64 task;	/* of a call, its goroutine; of a group, that or the tid; or 0 */
	u64 frame;
};

/* The calls of a process, or those that a thread or a goroutine has entered. */
struct group {
	struct key key;
	struct list_head members;
	u64 thrown_at;
};

struct member {
	struct list_head node;
	struct group *group;
	struct call *call;
};

struct call {
	struct key key;
	struct list_head node;	/* empty if it is not being timed */
	struct member of_task, of_process;
	struct snapshot_opening entry;
	struct snapshot_probe_regs place;	/* of the entry's probe */
	bool late;		/* it has been reported, and is kept to learn when it ends */
	bool repeating;		/* its next entry is not a new call */
	bool caller_probed;	/* it is seen to return even from a tail call */
};

static size_t hash_key(long pointer, void *ctx __maybe_unused)
{
	const struct key *key = (const void *)pointer;

	return (key->frame * 31 + key->task) * 31 + key->pid;
}

static bool equal_keys(long a, long b, void *ctx __maybe_unused)
{
	const struct key *x = (const void *)a, *y = (const void *)b;

	return x->pid == y->pid && x->task == y->task && x->frame == y->frame;
}

/* Each value of a table begins with its key. */
static void *find(const struct hashmap *table, struct key key)
{
	return snapshot_id_map__find(table, (long)&key);
}

static void *insert(struct hashmap *table, struct key key, size_t size)
{
	struct key *value = calloc(1, size);

	if (!value)
		return NULL;

	*value = key;
	if (!hashmap__add(table, value, value))
		return value;

	free(value);
	return NULL;
}

static struct key call_key(const struct snapshot_stack_point *at)
{
	return (struct key){ at->pid, at->goroutine, at->frame };
}

static struct key task_key(const struct snapshot_stack_point *at)
{
	return (struct key){ at->pid, at->goroutine ?: at->tid, 0 };
}

static struct key process_key(u32 pid)
{
	return (struct key){ .pid = pid };
}

void snapshot_calls__init(struct snapshot_calls *calls, u64 threshold)
{
	*calls = (struct snapshot_calls){ .threshold = threshold };
	hashmap__init(&calls->calls, hash_key, equal_keys, NULL);
	hashmap__init(&calls->groups, hash_key, equal_keys, NULL);
	INIT_LIST_HEAD(&calls->running);
}

void snapshot_calls__clear(struct snapshot_calls *calls)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&calls->calls), entry, bucket)
		free(((struct call *)entry->pvalue)->entry.sample);
	free(calls->unreported.begin.sample);
	calls->unreported = (struct snapshot_overdue){ };
	snapshot_id_map__clear(&calls->calls);
	snapshot_id_map__clear(&calls->groups);
	INIT_LIST_HEAD(&calls->running);
}

static bool join(struct snapshot_calls *calls, struct call *call, struct member *member,
		 struct key key)
{
	struct group *group = find(&calls->groups, key);

	if (!group) {
		group = insert(&calls->groups, key, sizeof(*group));
		if (!group)
			return false;
		INIT_LIST_HEAD(&group->members);
	}
	*member = (struct member){ .group = group, .call = call };
	list_add(&member->node, &group->members);
	return true;
}

static void quit(struct snapshot_calls *calls, struct member *member)
{
	if (!member->group)
		return;

	list_del(&member->node);
	if (list_empty(&member->group->members)) {
		hashmap__delete(&calls->groups, member->group, NULL, NULL);
		free(member->group);
	}
}

static void drop(struct snapshot_calls *calls, struct call *call)
{
	if (!call)
		return;

	quit(calls, &call->of_task);
	quit(calls, &call->of_process);
	list_del(&call->node);
	hashmap__delete(&calls->calls, call, NULL, NULL);
	free(call->entry.sample);
	free(call);
}

static struct snapshot_overdue make_late(struct snapshot_calls *calls, struct call *call)
{
	call->late = true;
	list_del_init(&call->node);
	snapshot_late_calls__begin(call->entry.tid, call->entry.time, call->place);
	return snapshot_opening__expire(&call->entry, calls->threshold);
}

/* @at is NULL if the call has not been seen to end. */
static void end(struct snapshot_calls *calls, struct call *call,
		const struct snapshot_stack_point *at)
{
	/* One probe can be both ends of a call, which may have waited in its trap. */
	if (call && at && !list_empty(&call->node) && call->place.pc == at->place.pc &&
	    call->entry.time + calls->threshold < at->time && !calls->unreported.deadline)
		calls->unreported = make_late(calls, call);

	if (call && at && call->late)
		snapshot_late_calls__end(call->entry.tid, call->entry.time, at->time, at->place);
	if (call && at && (call->late || !list_empty(&call->node)))
		snapshot_durations__add(&calls->durations, call->entry.time, at->time, call->late);
	drop(calls, call);
}

/* End those of a group that have a frame from @low to @high. */
static void end_members(struct snapshot_calls *calls, struct group *group, u64 low, u64 high,
			const struct snapshot_stack_point *at)
{
	struct list_head *node = group ? group->members.next : NULL;

	/* The group is freed with its last member, so the next node is found first. */
	while (node) {
		struct call *call = list_entry(node, struct member, node)->call;

		node = list_is_last(node, &group->members) ? NULL : node->next;
		if (call->key.frame >= low && call->key.frame <= high)
			end(calls, call, at);
	}
}

static void drop_members(struct snapshot_calls *calls, struct group *group)
{
	end_members(calls, group, 0, UINT64_MAX, NULL);
}

static struct call *add(struct snapshot_calls *calls, const struct snapshot_stack_point *at)
{
	const struct snapshot_opening entry = {
		at->pid, at->tid, at->trapped ?: at->time, at->sample,
	};
	struct call *call;

	if (hashmap__size(&calls->calls) >= SNAPSHOT_CALLS_MAX)
		return NULL;

	call = insert(&calls->calls, call_key(at), sizeof(*call));
	if (!call)
		return NULL;

	INIT_LIST_HEAD(&call->node);
	call->place = at->place;
	snapshot_opening__store(&call->entry, &entry, hashmap__size(&calls->calls));
	if (join(calls, call, &call->of_task, task_key(at)) &&
	    join(calls, call, &call->of_process, process_key(at->pid)))
		return call;

	drop(calls, call);
	return NULL;
}

int snapshot_calls__enter(struct snapshot_calls *calls, const struct snapshot_stack_point *at,
			  bool caller_probed)
{
	struct call *call = find(&calls->calls, call_key(at)), *earlier;

	if (call && call->repeating) {
		call->repeating = false;
		if (list_empty(&call->node) && !call->late)
			drop(calls, call);
		return 0;
	}

	drop(calls, call);
	call = add(calls, at);
	if (!call)
		return -ENOSPC;

	call->caller_probed = caller_probed;
	list_for_each_entry_reverse(earlier, &calls->running, node) {
		if (earlier->entry.time <= call->entry.time)
			break;
	}
	list_add(&call->node, &earlier->node);
	return 0;
}

void snapshot_calls__repeat(struct snapshot_calls *calls, const struct snapshot_stack_point *at)
{
	struct call *call = find(&calls->calls, call_key(at));

	if (!call)
		call = add(calls, at);
	if (call)
		call->repeating = true;
}

void snapshot_calls__leave(struct snapshot_calls *calls, const struct snapshot_stack_point *at)
{
	end(calls, find(&calls->calls, call_key(at)), at);
}

bool snapshot_calls__tail_call(struct snapshot_calls *calls, const struct snapshot_stack_point *at)
{
	struct call *call = find(&calls->calls, call_key(at));

	if (!call || call->caller_probed)
		return false;

	end(calls, call, at);
	return true;
}

void snapshot_calls__throw(struct snapshot_calls *calls, const struct snapshot_stack_point *at)
{
	struct group *task = find(&calls->groups, task_key(at));

	if (task)
		task->thrown_at = at->frame;
}

void snapshot_calls__land(struct snapshot_calls *calls, const struct snapshot_stack_point *at)
{
	struct group *task = find(&calls->groups, task_key(at));
	u64 low = 0;

	if (task && !at->goroutine)
		low = at->frame - task->thrown_at <= STACK_MAX ? task->thrown_at :
								 at->frame - STACK_NEAR;
	end_members(calls, task, low, at->frame, at);
}

/*
 * The thread has @exited, or else is new. A goroutine outlives its thread, but not
 * the main one; and after that, the others may still enter the function.
 */
void snapshot_calls__forget_thread(struct snapshot_calls *calls, u32 pid, u32 tid, bool exited)
{
	u32 *ended = &calls->ended[pid % ARRAY_SIZE(calls->ended)];
	struct group *process;

	if (tid == pid)
		*ended = exited ? pid : 0;

	drop_members(calls, find(&calls->groups, (struct key){ pid, tid, 0 }));
	process = find(&calls->groups, process_key(pid));
	if (process && *ended == pid &&
	    list_first_entry(&process->members, struct member, node)->call->key.task)
		drop_members(calls, process);
}

void snapshot_calls__forget_process(struct snapshot_calls *calls, u32 pid)
{
	drop_members(calls, find(&calls->groups, process_key(pid)));
}

u64 snapshot_calls__next(const struct snapshot_calls *calls)
{
	if (calls->unreported.deadline)
		return calls->unreported.deadline;
	if (list_empty(&calls->running))
		return UINT64_MAX;

	/* All calls have one threshold, so the order of entry is the order of deadlines. */
	return list_first_entry(&calls->running, struct call, node)->entry.time + calls->threshold;
}

bool snapshot_calls__expire(struct snapshot_calls *calls, u64 now, struct snapshot_overdue *overdue)
{
	struct member *member, *next;
	struct call *call;

	if (snapshot_calls__next(calls) >= now)
		return false;

	if (calls->unreported.deadline) {
		*overdue = calls->unreported;
		calls->unreported = (struct snapshot_overdue){ };
		return true;
	}

	call = list_first_entry(&calls->running, struct call, node);
	*overdue = make_late(calls, call);
	list_for_each_entry_safe(member, next, &call->of_task.group->members, node) {
		if (!member->call->late)
			drop(calls, member->call);
	}
	return true;
}
