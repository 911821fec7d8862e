// SPDX-License-Identifier: GPL-2.0
/*
 * Pairing BEGINs with ENDs, in constant time.
 *
 * Of a thread's nested calls the outermost is due first, and the others end
 * before it does. So only that one is timed, and a count stands in for a stack.
 * Once it has fired, the calls that are open are part of that stall, and the next
 * to be timed is the next to begin.
 */
#include <stdint.h>

#include "snapshot/trigger/deadline.h"

/* Only the outermost frames are kept, since unwinding past one ends the deeper ones too. */
#define FRAMES_MAX	8

struct caller {
	struct list_head node;		/* running if there is a timed call, or else late */
	long key;
	u32 pid;
	struct snapshot_opening timed;
	unsigned int depth;
	unsigned int timed_depth;	/* of the call that is being timed, or 0 */
	unsigned int late_depth;	/* of the one that was reported, or 0 */
	u64 late_began;
	u64 frames[FRAMES_MAX];
};

static u32 *count_of(struct snapshot_deadlines *deadlines, u32 pid)
{
	return &deadlines->of_process[pid % ARRAY_SIZE(deadlines->of_process)];
}

void snapshot_deadlines__init(struct snapshot_deadlines *deadlines, u64 threshold,
			      enum snapshot_repeat repeat, size_t max)
{
	*deadlines = (struct snapshot_deadlines){ threshold, repeat, .max = max };
	snapshot_id_map__init(&deadlines->keys);
	INIT_LIST_HEAD(&deadlines->running);
	INIT_LIST_HEAD(&deadlines->late);
}

void snapshot_deadlines__forget(struct snapshot_deadlines *deadlines, long key)
{
	struct caller *caller;

	if (!hashmap__delete(&deadlines->keys, key, NULL, &caller))
		return;

	--*count_of(deadlines, caller->pid);
	list_del(&caller->node);
	free(caller->timed.sample);
	free(caller);
}

static void forget_all(struct snapshot_deadlines *deadlines, const u32 *pid)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe((&deadlines->keys), entry, next, bucket) {
		if (!pid || ((struct caller *)entry->pvalue)->pid == *pid)
			snapshot_deadlines__forget(deadlines, entry->key);
	}
}

void snapshot_deadlines__forget_process(struct snapshot_deadlines *deadlines, u32 pid)
{
	/* Most processes have no key, and the count spares them a walk of the table. */
	if (*count_of(deadlines, pid))
		forget_all(deadlines, &pid);
}

void snapshot_deadlines__clear(struct snapshot_deadlines *deadlines)
{
	forget_all(deadlines, NULL);
	hashmap__clear(&deadlines->keys);
}

/* When the table is full, a key that has been reported is evicted, as it may never end. */
static struct caller *add(struct snapshot_deadlines *deadlines, long key, u32 pid)
{
	struct caller *caller = list_first_entry_or_null(&deadlines->late, struct caller, node);

	if (hashmap__size(&deadlines->keys) >= deadlines->max) {
		if (!caller)
			return NULL;
		snapshot_deadlines__forget(deadlines, caller->key);
	}

	caller = snapshot_id_map__findnew(&deadlines->keys, key, sizeof(*caller));
	if (!caller)
		return NULL;

	INIT_LIST_HEAD(&caller->node);
	caller->key = key;
	caller->pid = pid;
	++*count_of(deadlines, pid);
	return caller;
}

/* End the calls above @depth. Frees @caller if that is all. */
static void pop(struct snapshot_deadlines *deadlines, struct caller *caller, unsigned int depth,
		u64 time)
{
	if (caller->timed_depth > depth) {
		snapshot_durations__add(&deadlines->durations, caller->timed.time, time, false);
		caller->timed_depth = 0;
		list_del_init(&caller->node);
	}
	if (caller->late_depth > depth) {
		snapshot_durations__add(&deadlines->durations, caller->late_began, time, true);
		caller->late_depth = 0;
	}
	caller->depth = depth;
	if (!depth)
		snapshot_deadlines__forget(deadlines, caller->key);
}

bool snapshot_deadlines__begin(struct snapshot_deadlines *deadlines, long key,
			       const struct snapshot_opening *opening, u64 frame)
{
	struct caller *caller = snapshot_id_map__find(&deadlines->keys, key), *earlier;
	const enum snapshot_repeat repeat = deadlines->repeat;

	if (caller && (repeat == SNAPSHOT_REPEAT_IGNORED ||
		       (repeat == SNAPSHOT_REPEAT_UNTIL_LATE && caller->timed_depth)))
		return true;

	if (caller && repeat == SNAPSHOT_REPEAT_RESTARTS)
		pop(deadlines, caller, 0, opening->time);
	else if (caller && repeat == SNAPSHOT_REPEAT_UNTIL_LATE)
		snapshot_deadlines__forget(deadlines, key);
	if (!caller || repeat != SNAPSHOT_REPEAT_NESTS)
		caller = add(deadlines, key, opening->pid);
	if (!caller)
		return false;

	if (caller->depth < FRAMES_MAX)
		caller->frames[caller->depth] = frame;
	caller->depth++;
	if (caller->timed_depth)
		return true;

	caller->timed_depth = caller->depth;
	snapshot_opening__store(&caller->timed, opening, hashmap__size(&deadlines->keys));
	list_del(&caller->node);
	list_for_each_entry_reverse(earlier, &deadlines->running, node) {
		if (earlier->timed.time <= opening->time)
			break;
	}
	list_add(&caller->node, &earlier->node);
	return true;
}

void snapshot_deadlines__end(struct snapshot_deadlines *deadlines, long key, u64 time)
{
	struct caller *caller = snapshot_id_map__find(&deadlines->keys, key);

	if (caller)
		pop(deadlines, caller, caller->depth - 1, time);
}

bool snapshot_deadlines__is_open(const struct snapshot_deadlines *deadlines, long key)
{
	return snapshot_id_map__find(&deadlines->keys, key);
}

/* A BEGIN in the very frame that catches is over too: it may have been inlined there. */
void snapshot_deadlines__unwind(struct snapshot_deadlines *deadlines, long key, u64 frame, u64 time)
{
	struct caller *caller = snapshot_id_map__find(&deadlines->keys, key);

	for (unsigned int i = 0; caller && i < caller->depth && i < FRAMES_MAX; i++) {
		if (caller->frames[i] && caller->frames[i] <= frame) {
			pop(deadlines, caller, i, time);
			return;
		}
	}
}

u64 snapshot_deadlines__next(const struct snapshot_deadlines *deadlines)
{
	if (list_empty(&deadlines->running))
		return UINT64_MAX;

	return list_first_entry(&deadlines->running, struct caller, node)->timed.time +
	       deadlines->threshold;
}

bool snapshot_deadlines__expire(struct snapshot_deadlines *deadlines, u64 now,
				struct snapshot_overdue *overdue)
{
	struct caller *caller;

	if (snapshot_deadlines__next(deadlines) >= now)
		return false;

	caller = list_first_entry(&deadlines->running, struct caller, node);
	*overdue = snapshot_opening__expire(&caller->timed, deadlines->threshold);
	if (!caller->late_depth) {
		caller->late_depth = caller->timed_depth;
		caller->late_began = caller->timed.time;
	}
	caller->timed_depth = 0;
	list_move_tail(&caller->node, &deadlines->late);
	return true;
}
