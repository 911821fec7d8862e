// SPDX-License-Identifier: GPL-2.0
/* The task history: a log of sideband records in front of a folded state. */
#include <errno.h>

#include "snapshot/ring/window.h"
#include "snapshot/events/sampled-tasks.h"
#include "snapshot/history/history.h"

/* Entries of the log's own. PAD fills the end that the next entry would cross. */
#define ENTRY_PAD	PERF_RECORD_USER_TYPE_START
#define ENTRY_RESTART	(PERF_RECORD_USER_TYPE_START + 1)

#define ENTRY_MIN	(sizeof(struct snapshot_stamp) + sizeof(struct perf_event_header))

int snapshot_history__init(struct snapshot_history *history, size_t size)
{
	memset(history, 0, sizeof(*history));
	snapshot_tasks__init(&history->tasks);
	snapshot_kernel_objects__init(&history->objects);
	history->size = round_up(max_t(size_t, size, SNAPSHOT_HISTORY_MIN), sizeof(u64));
	history->log = snapshot_buffer__new(history->size);
	return history->log ? 0 : -ENOMEM;
}

void snapshot_history__exit(struct snapshot_history *history)
{
	snapshot_tasks__clear(&history->tasks);
	snapshot_kernel_objects__clear(&history->objects);
	snapshot_buffer__delete(history->log, history->size);
}

/* Return the entry at *@pos and step over it; NULL at the end of the log. */
static const struct snapshot_entry *next_entry(const struct snapshot_history *history, u64 *pos)
{
	while (*pos < history->head) {
		size_t offset = *pos % history->size, to_edge = history->size - offset;
		const struct snapshot_entry *entry = (void *)history->log + offset;

		if (to_edge >= ENTRY_MIN && entry->event.header.type != ENTRY_PAD) {
			*pos += snapshot_entry__size(&entry->event);
			return entry;
		}
		*pos += to_edge;
	}
	return NULL;
}

static void fold(struct snapshot_history *history, const union perf_event *event,
		 const struct snapshot_stamp *stamp)
{
	if (event->header.type == ENTRY_RESTART) {
		snapshot_tasks__clear(&history->tasks);
		snapshot_kernel_objects__forget_code(&history->objects);
	} else if (snapshot_tasks__fold(&history->tasks, event, stamp->time) ||
		   snapshot_kernel_objects__fold(&history->objects, event, stamp)) {
		history->damaged = true;
	}
	history->known.since = max(history->known.since, stamp->time);
}

/* Fold the oldest entry, if there is one and it is older than @before. */
static bool fold_oldest(struct snapshot_history *history, u64 before)
{
	u64 pos = history->tail;
	const struct snapshot_entry *entry = next_entry(history, &pos);

	if (!entry || entry->stamp.time >= before)
		return false;

	fold(history, &entry->event, &entry->stamp);
	history->tail = pos;
	return true;
}

void snapshot_history__fold(struct snapshot_history *history, u64 before)
{
	while (fold_oldest(history, before))
		;
}

void snapshot_history__add(struct snapshot_history *history, const union perf_event *event,
			   const struct snapshot_stamp *stamp)
{
	size_t size = snapshot_entry__size(event);
	size_t offset = history->head % history->size, to_edge = history->size - offset;
	size_t pad = size > to_edge ? to_edge : 0;

	if (!stamp->time && history->head == history->tail) {
		fold(history, event, stamp);
		return;
	}

	while (history->head + pad + size - history->tail > history->size &&
	       fold_oldest(history, UINT64_MAX))
		;
	if (pad >= ENTRY_MIN)
		((struct snapshot_entry *)(history->log + offset))->event.header.type = ENTRY_PAD;

	snapshot_entry__set(history->log + (pad ? 0 : offset), event, stamp);
	history->head += pad + size;
}

void snapshot_history__restart(struct snapshot_history *history, u64 time)
{
	const struct snapshot_stamp stamp = { .time = time };
	union perf_event event;

	event.header = (struct perf_event_header){ ENTRY_RESTART, 0, sizeof(event.header) };
	snapshot_history__add(history, &event, &stamp);
}

void snapshot_history__add_hole(struct snapshot_history *history, u64 from, u64 to)
{
	struct snapshot_known *known = &history->known;

	while (known->nr_holes && known->holes[known->nr_holes - 1].to >= from)
		from = min(from, known->holes[--known->nr_holes].from);

	if (known->nr_holes == SNAPSHOT_HOLES_MAX) {
		known->since = max(known->since, known->holes[0].to);
		memmove(known->holes, known->holes + 1, --known->nr_holes * sizeof(*known->holes));
	}
	known->holes[known->nr_holes++] = (struct snapshot_hole){ from, to };
}

/* A reader gives a child the mappings of its parent, so parents join the cast. */
static int add_parents(const struct snapshot_history *history, struct hashmap *sampled, u64 until)
{
	const struct snapshot_entry *entry;
	u64 pos = history->tail;

	while ((entry = next_entry(history, &pos))) {
		const struct perf_record_fork *fork = &entry->event.fork;
		struct snapshot_sampled_task *role;

		if (fork->header.type != PERF_RECORD_FORK || entry->stamp.time > until)
			continue;

		role = snapshot_id_map__find(sampled, fork->tid);
		if (role)
			role->last_born = max(role->last_born, entry->stamp.time);
		if (!(fork->header.misc & PERF_RECORD_MISC_FORK_EXEC) &&
		    !snapshot_sampled_tasks__add(sampled, fork->ppid))
			return -ENOMEM;
	}
	return 0;
}

/*
 * Some readers forget a task at its EXIT, which comes before its last samples
 * and, for a leader, maybe long before its threads'. So the record is sorted
 * after those, but before the tid is given out again. Its body keeps the time.
 */
static u64 exit_order(const struct snapshot_history *history, const struct hashmap *sampled,
		      const struct snapshot_entry *exit, u64 pos)
{
	const struct snapshot_sampled_task *role = snapshot_id_map__find(sampled,
									 exit->event.fork.tid);
	const struct snapshot_entry *entry;

	if (!role || role->last_seen < exit->stamp.time)
		return exit->stamp.time;

	while (role->last_born > exit->stamp.time && (entry = next_entry(history, &pos))) {
		if (entry->event.header.type == PERF_RECORD_FORK &&
		    entry->event.fork.tid == exit->event.fork.tid)
			return min(entry->stamp.time - 1, role->last_seen + 1);
	}
	return role->last_seen + 1;
}

int snapshot_history__replay(const struct snapshot_history *history, struct hashmap *sampled,
			     u64 until, snapshot_entry_fn fn, void *arg)
{
	const struct snapshot_entry *entry;
	u64 pos = history->tail;
	int err = sampled ? add_parents(history, sampled, until) : 0;

	if (!err)
		err = snapshot_tasks__replay(&history->tasks, sampled, fn, arg);
	if (!err)
		err = snapshot_kernel_objects__replay(&history->objects, fn, arg);

	while (!err && (entry = next_entry(history, &pos))) {
		const union perf_event *event = &entry->event;
		struct snapshot_stamp stamp = entry->stamp;

		if (stamp.time > until || event->header.type == ENTRY_RESTART)
			continue;
		if (event->header.type == PERF_RECORD_MMAP2 &&
		    !snapshot_sampled_tasks__has(sampled, event->mmap2.pid))
			continue;
		if (event->header.type == PERF_RECORD_EXIT && sampled)
			stamp.time = exit_order(history, sampled, entry, pos);
		err = fn(arg, event, &stamp);
	}
	return err;
}
