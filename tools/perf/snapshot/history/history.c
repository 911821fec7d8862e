// SPDX-License-Identifier: GPL-2.0
/* The task history: a log of sideband records in front of a folded state. */
#include <errno.h>

#include "snapshot/ring/window.h"
#include "snapshot/history/history.h"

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

const struct snapshot_entry *snapshot_history__next(const struct snapshot_history *history,
						    u64 *pos)
{
	while (*pos < history->head) {
		size_t offset = *pos % history->size, to_edge = history->size - offset;
		const struct snapshot_entry *entry = (void *)history->log + offset;

		if (to_edge >= ENTRY_MIN && entry->event.header.type != SNAPSHOT_ENTRY_PAD) {
			*pos += snapshot_entry__size(&entry->event);
			return entry;
		}
		*pos += to_edge;
	}
	return NULL;
}

int snapshot_history__apply(struct snapshot_tasks *tasks, const union perf_event *event, u64 time)
{
	const struct snapshot_notice *notice = (const void *)event;

	switch (event->header.type) {
	case SNAPSHOT_ENTRY_LOST:
		snapshot_tasks__lose(tasks, notice->time, time);
		return 0;
	case SNAPSHOT_ENTRY_IDLE:
		for (u32 i = 0; i < notice->nr; i++)
			snapshot_tasks__idle(tasks, notice->pids[i], notice->time);
		return 0;
	case SNAPSHOT_ENTRY_SWEPT:
		snapshot_tasks__swept(tasks, notice->time, time);
		return 0;
	default:
		return snapshot_tasks__fold(tasks, event, time);
	}
}

static void fold(struct snapshot_history *history, const union perf_event *event,
		 const struct snapshot_stamp *stamp)
{
	if (event->header.type == SNAPSHOT_ENTRY_LOST)
		snapshot_kernel_objects__forget_code(&history->objects);
	history->damaged |= snapshot_history__apply(&history->tasks, event, stamp->time) ||
			    snapshot_kernel_objects__fold(&history->objects, event, stamp);
	history->horizon = max(history->horizon, stamp->time);
}

/* Fold the oldest entry, if there is one and it is older than @before. */
static bool fold_oldest(struct snapshot_history *history, u64 before)
{
	u64 pos = history->tail;
	const struct snapshot_entry *entry = snapshot_history__next(history, &pos);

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
	snapshot_tasks__expire(&history->tasks, before);
}

void snapshot_history__add(struct snapshot_history *history, const union perf_event *event,
			   const struct snapshot_stamp *stamp)
{
	size_t size = snapshot_entry__size(event);
	size_t offset = history->head % history->size, to_edge = history->size - offset;
	struct snapshot_entry *edge = (void *)history->log + offset;
	size_t pad = size > to_edge ? to_edge : 0;

	while (history->head + pad + size - history->tail > history->size &&
	       fold_oldest(history, UINT64_MAX))
		;
	if (pad >= ENTRY_MIN)
		edge->event.header.type = SNAPSHOT_ENTRY_PAD;

	snapshot_entry__set(history->log + (pad ? 0 : offset), event, stamp);
	history->head += pad + size;
}

void snapshot_history__notice(struct snapshot_history *history, u32 type,
			      struct snapshot_notice *notice, u64 now)
{
	const struct snapshot_stamp stamp = { .time = now };
	size_t size = (char *)&notice->pids[notice->nr] - (char *)notice;

	notice->header = (struct perf_event_header){ type, 0, round_up(size, sizeof(u64)) };
	snapshot_history__add(history, (void *)notice, &stamp);
}

void snapshot_history__walk(const struct snapshot_history *history, snapshot_entry_fn fn,
			    void *arg)
{
	const struct snapshot_entry *entry;
	u64 pos = history->tail;

	snapshot_tasks__replay(&history->tasks, NULL, fn, arg);
	while ((entry = snapshot_history__next(history, &pos)))
		fn(arg, &entry->event, &entry->stamp);
}
