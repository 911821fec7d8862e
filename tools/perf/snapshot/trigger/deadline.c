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

struct caller {
	struct list_head node;
	struct snapshot_overdue due;
	unsigned int depth;
	unsigned int timed_depth;	/* of the call that is being timed, or 0 */
};

void snapshot_deadlines__init(struct snapshot_deadlines *deadlines, u64 threshold, bool heartbeat)
{
	deadlines->threshold = threshold;
	deadlines->heartbeat = heartbeat;
	snapshot_id_map__init(&deadlines->threads);
	INIT_LIST_HEAD(&deadlines->running);
}

void snapshot_deadlines__clear(struct snapshot_deadlines *deadlines)
{
	snapshot_id_map__clear(&deadlines->threads);
	INIT_LIST_HEAD(&deadlines->running);
}

static void stop_timing(struct caller *caller)
{
	if (caller->timed_depth)
		list_del(&caller->node);
	caller->timed_depth = 0;
}

void snapshot_deadlines__begin(struct snapshot_deadlines *deadlines, long key, u32 pid, u32 tid,
			       u64 time)
{
	struct caller *caller = snapshot_id_map__findnew(&deadlines->threads, key, sizeof(*caller));

	if (!caller)
		return;

	if (deadlines->heartbeat) {
		stop_timing(caller);
		caller->depth = 0;
	}
	caller->depth++;
	if (caller->timed_depth)
		return;

	caller->timed_depth = caller->depth;
	caller->due = (struct snapshot_overdue){ pid, tid, time + deadlines->threshold };
	list_add_tail(&caller->node, &deadlines->running);
}

void snapshot_deadlines__end(struct snapshot_deadlines *deadlines, long key)
{
	struct caller *caller = snapshot_id_map__find(&deadlines->threads, key);

	if (caller && caller->depth && caller->depth-- == caller->timed_depth)
		stop_timing(caller);
}

void snapshot_deadlines__forget(struct snapshot_deadlines *deadlines, long key)
{
	struct caller *caller;

	if (hashmap__delete(&deadlines->threads, key, NULL, &caller)) {
		stop_timing(caller);
		free(caller);
	}
}

void snapshot_deadlines__forget_process(struct snapshot_deadlines *deadlines, u32 pid)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe((&deadlines->threads), entry, next, bucket) {
		if (((struct caller *)entry->pvalue)->due.pid == pid)
			snapshot_deadlines__forget(deadlines, entry->key);
	}
}

u64 snapshot_deadlines__next(const struct snapshot_deadlines *deadlines)
{
	if (list_empty(&deadlines->running))
		return UINT64_MAX;

	return list_first_entry(&deadlines->running, struct caller, node)->due.deadline;
}

bool snapshot_deadlines__expire(struct snapshot_deadlines *deadlines, u64 now,
				struct snapshot_overdue *overdue)
{
	struct caller *caller;

	if (snapshot_deadlines__next(deadlines) >= now)
		return false;

	caller = list_first_entry(&deadlines->running, struct caller, node);
	*overdue = caller->due;
	stop_timing(caller);
	return true;
}
