// SPDX-License-Identifier: GPL-2.0
/* Following, through the log, whose state is known. tasks.c does the same as it folds. */
#include <errno.h>
#include <linux/kernel.h>
#include "snapshot/history/unresolved.h"
#include "snapshot/history/history.h"

#define OPEN	UINT64_MAX

void snapshot_unresolved__init(struct snapshot_unresolved *unresolved)
{
	snapshot_id_map__init(&unresolved->sampled);
	strbuf_init(&unresolved->list, 0);
	strbuf_init(&unresolved->losses, 0);
}

void snapshot_unresolved__exit(struct snapshot_unresolved *unresolved)
{
	snapshot_id_map__clear(&unresolved->sampled);
	strbuf_release(&unresolved->list);
	strbuf_release(&unresolved->losses);
}

const struct snapshot_history_gap *
snapshot_unresolved__at(const struct snapshot_unresolved *unresolved, u32 pid, u64 time)
{
	const struct snapshot_sampled_task *task = snapshot_id_map__find(&unresolved->sampled, pid);
	const struct snapshot_history_gap *gap =
		snapshot_unresolved__get(unresolved, task ? task->last_gap : 0);

	while (gap && gap->from > time)
		gap = snapshot_unresolved__get(unresolved, gap->previous);
	return gap && time < gap->to ? gap : NULL;
}

const struct snapshot_history_gap *
snapshot_unresolved__of_sample(const struct snapshot_unresolved *unresolved, u32 pid, u32 tid,
			       u64 time)
{
	static const struct snapshot_history_gap whose = { .folded = true };
	const struct snapshot_sampled_task *task;

	task = unresolved->moved ? snapshot_id_map__find(&unresolved->sampled, tid) : NULL;
	if (task && task->moved && time < task->unplaced)
		return &whose;
	return snapshot_unresolved__at(unresolved, pid, time);
}

static struct snapshot_history_gap *open_gap(const struct snapshot_unresolved *unresolved, u32 pid)
{
	const struct snapshot_sampled_task *task = snapshot_id_map__find(&unresolved->sampled, pid);
	struct snapshot_history_gap *last = snapshot_unresolved__get(unresolved,
								     task ? task->last_gap : 0);

	return last && last->to == OPEN ? last : NULL;
}

/* What ended the last gap is true for its own instant. The idle tasks are always known. */
static int add(struct snapshot_unresolved *unresolved, u32 pid, u64 from, u64 to)
{
	struct snapshot_sampled_task *task = snapshot_id_map__find(&unresolved->sampled, pid);
	const struct snapshot_history_gap *last;
	struct snapshot_history_gap gap = { .to = to, .folded = to != OPEN };

	if (!task || !task->is_process || (s32)pid <= 0 || open_gap(unresolved, pid))
		return 0;

	last = snapshot_unresolved__get(unresolved, task->last_gap);
	gap.from = max(from, last ? last->to + 1 : 1);
	gap.previous = task->last_gap;
	task->last_gap = unresolved->list.len / sizeof(gap) + 1;
	return strbuf_add(&unresolved->list, &gap, sizeof(gap));
}

static void end(struct snapshot_unresolved *unresolved, u32 pid, u64 time)
{
	struct snapshot_history_gap *gap = open_gap(unresolved, pid);
	struct snapshot_sampled_task *task = snapshot_id_map__find(&unresolved->sampled, pid);

	if (gap && time > gap->from)
		gap->to = time;
	else if (gap)
		task->last_gap = gap->previous;
}

static int add_folded(struct snapshot_unresolved *unresolved,
		      const struct snapshot_history *history)
{
	struct hashmap_entry *entry;
	size_t bucket;
	int err = 0;

	hashmap__for_each_entry((&unresolved->sampled), entry, bucket) {
		struct snapshot_sampled_task *task = entry->pvalue;
		const struct snapshot_process *process;
		u64 since, from;

		process = snapshot_id_map__find(&history->tasks.processes, entry->key);
		since = process ? process->since : history->horizon;
		from = process ? process->unresolved_from : history->tasks.incomplete;
		task->last_gap = 0;
		task->scanned = 0;
		task->unplaced =
			snapshot_tasks__since(&history->tasks, entry->key, history->horizon);
		if (!task->last_seen || task->first_seen >= task->unplaced || (s32)entry->key <= 0)
			task->unplaced = 0;
		unresolved->moved |= task->unplaced && task->moved;

		if (task->last_seen && task->first_seen < since && !(from && from <= since))
			err = err ?: add(unresolved, entry->key, 0, since);
		else if (from && from <= since)
			from = 1;
		if (from)
			err = err ?: add(unresolved, entry->key, from, OPEN);
	}
	return err;
}

static int add_loss(struct snapshot_unresolved *unresolved, u64 from, u64 to)
{
	const struct snapshot_history_gap loss = { .from = from, .to = to };
	int err = strbuf_add(&unresolved->losses, &loss, sizeof(loss));
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&unresolved->sampled), entry, bucket) {
		const struct snapshot_sampled_task *task = entry->pvalue;

		/* Being found idle later says nothing of the time before a scan. */
		if (task->scanned > from && !open_gap(unresolved, entry->key)) {
			err = err ?: add(unresolved, entry->key, from, OPEN);
			end(unresolved, entry->key, task->scanned);
		}
		err = err ?: add(unresolved, entry->key, from, OPEN);
	}
	return err;
}

/* A process that was idle has no samples of that time, and its state has not changed. */
static void take_back(struct snapshot_unresolved *unresolved, u32 pid, u64 until, u64 lost_until)
{
	struct snapshot_sampled_task *task = snapshot_id_map__find(&unresolved->sampled, pid);
	struct snapshot_history_gap *gap = open_gap(unresolved, pid);

	if (gap && until > lost_until)
		task->last_gap = gap->previous;
	else if (gap)
		gap->from = max(gap->from, until);
}

static int begin_process(struct snapshot_unresolved *unresolved,
			 const struct perf_record_fork *fork, u64 time)
{
	struct snapshot_sampled_task *task = snapshot_id_map__find(&unresolved->sampled, fork->pid);
	bool scanned = fork->header.misc & PERF_RECORD_MISC_FORK_EXEC;

	if (!scanned && open_gap(unresolved, fork->ppid))
		return add(unresolved, fork->pid, time, OPEN);

	if (task && scanned)
		task->scanned = time;
	end(unresolved, fork->pid, time);
	return 0;
}

int snapshot_unresolved__find(struct snapshot_unresolved *unresolved,
			      const struct snapshot_history *history)
{
	u64 pos = history->tail, lost_until = history->tasks.lost_until;
	const struct snapshot_entry *entry;
	int err;

	unresolved->list.len = 0;
	unresolved->losses.len = 0;
	unresolved->moved = false;
	err = add_folded(unresolved, history);

	while (!err && (entry = snapshot_history__next(history, &pos))) {
		const struct snapshot_notice *notice = (const void *)&entry->event;
		const struct perf_record_fork *fork = &entry->event.fork;
		u16 misc = entry->event.header.misc;
		u64 time = entry->stamp.time;

		switch (entry->event.header.type) {
		case SNAPSHOT_ENTRY_LOST:
			lost_until = time;
			err = add_loss(unresolved, notice->time, time);
			break;
		case SNAPSHOT_ENTRY_IDLE:
			for (u32 i = 0; i < notice->nr; i++)
				take_back(unresolved, notice->pids[i], notice->time, lost_until);
			break;
		case PERF_RECORD_COMM:
			if ((misc & PERF_RECORD_MISC_COMM_EXEC) && time > lost_until)
				end(unresolved, entry->event.comm.pid, time);
			break;
		case PERF_RECORD_FORK:
			if (fork->pid == fork->tid)
				err = begin_process(unresolved, fork, time);
			break;
		default:
			break;
		}
	}
	return err;
}
