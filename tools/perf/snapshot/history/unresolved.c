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

const struct snapshot_doubt *snapshot_unresolved__at(const struct snapshot_unresolved *unresolved,
						     u32 pid, u64 time)
{
	const struct snapshot_sampled_task *task = snapshot_id_map__find(&unresolved->sampled, pid);
	const struct snapshot_doubt *doubt = snapshot_unresolved__get(unresolved,
								      task ? task->last_doubt : 0);

	while (doubt && doubt->from > time)
		doubt = snapshot_unresolved__get(unresolved, doubt->previous);
	return doubt && time < doubt->to ? doubt : NULL;
}

const struct snapshot_doubt *
snapshot_unresolved__of_sample(const struct snapshot_unresolved *unresolved, u32 pid, u32 tid,
			       u64 time)
{
	static const struct snapshot_doubt whose = { .folded = true };
	const struct snapshot_sampled_task *task;

	task = unresolved->moved ? snapshot_id_map__find(&unresolved->sampled, tid) : NULL;
	if (task && task->moved && time < task->unplaced)
		return &whose;
	return snapshot_unresolved__at(unresolved, pid, time);
}

static struct snapshot_doubt *open_doubt(const struct snapshot_unresolved *unresolved, u32 pid)
{
	const struct snapshot_sampled_task *task = snapshot_id_map__find(&unresolved->sampled, pid);
	struct snapshot_doubt *last = snapshot_unresolved__get(unresolved,
							       task ? task->last_doubt : 0);

	return last && last->to == OPEN ? last : NULL;
}

/* What ended the last doubt is true for its own instant. The idle tasks are always known. */
static int add(struct snapshot_unresolved *unresolved, u32 pid, u64 from, u64 to)
{
	struct snapshot_sampled_task *task = snapshot_id_map__find(&unresolved->sampled, pid);
	const struct snapshot_doubt *last;
	struct snapshot_doubt doubt = { .to = to, .folded = to != OPEN };

	if (!task || !task->is_process || (s32)pid <= 0 || open_doubt(unresolved, pid))
		return 0;

	last = snapshot_unresolved__get(unresolved, task->last_doubt);
	doubt.from = max(from, last ? last->to + 1 : 1);
	doubt.previous = task->last_doubt;
	task->last_doubt = unresolved->list.len / sizeof(doubt) + 1;
	return strbuf_add(&unresolved->list, &doubt, sizeof(doubt));
}

static void end(struct snapshot_unresolved *unresolved, u32 pid, u64 time)
{
	struct snapshot_doubt *doubt = open_doubt(unresolved, pid);
	struct snapshot_sampled_task *task = snapshot_id_map__find(&unresolved->sampled, pid);

	if (doubt && time > doubt->from)
		doubt->to = time;
	else if (doubt)
		task->last_doubt = doubt->previous;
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
		from = process ? process->doubt_from : history->tasks.incomplete;
		task->last_doubt = 0;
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
	const struct snapshot_doubt loss = { .from = from, .to = to };
	int err = strbuf_add(&unresolved->losses, &loss, sizeof(loss));
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&unresolved->sampled), entry, bucket) {
		const struct snapshot_sampled_task *task = entry->pvalue;

		/* Being found idle later says nothing of the time before a scan. */
		if (task->scanned > from && !open_doubt(unresolved, entry->key)) {
			err = err ?: add(unresolved, entry->key, from, OPEN);
			end(unresolved, entry->key, task->scanned);
		}
		err = err ?: add(unresolved, entry->key, from, OPEN);
	}
	return err;
}

/* It has no sample of that time, and is still what it was. */
static void take_back(struct snapshot_unresolved *unresolved, u32 pid, u64 until, u64 lost_until)
{
	struct snapshot_sampled_task *task = snapshot_id_map__find(&unresolved->sampled, pid);
	struct snapshot_doubt *doubt = open_doubt(unresolved, pid);

	if (doubt && until > lost_until)
		task->last_doubt = doubt->previous;
	else if (doubt)
		doubt->from = max(doubt->from, until);
}

static int begin_process(struct snapshot_unresolved *unresolved,
			 const struct perf_record_fork *fork, u64 time)
{
	struct snapshot_sampled_task *task = snapshot_id_map__find(&unresolved->sampled, fork->pid);
	bool scanned = fork->header.misc & PERF_RECORD_MISC_FORK_EXEC;

	if (!scanned && open_doubt(unresolved, fork->ppid))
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
