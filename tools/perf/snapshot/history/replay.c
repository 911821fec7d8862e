// SPDX-License-Identifier: GPL-2.0
/*
 * A reader must not resolve a sample with a state that is unresolved. So at the start of a
 * gap each of the process's threads gets a FORK from nobody, which leaves it no name and
 * no mappings, and during the gap no record tells of it.
 */
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>
#include "snapshot/history/history.h"
#include "snapshot/history/mappings.h"
#include "snapshot/history/replay.h"

static struct snapshot_sampled_task *find(const struct snapshot_replay *replay, u32 id)
{
	return snapshot_id_map__find(&replay->unresolved.sampled, id);
}

static bool is_exec(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_COMM &&
	       (event->header.misc & PERF_RECORD_MISC_COMM_EXEC);
}

/* Whether the gaps of this process have been worked out. */
static bool is_followed(const struct snapshot_replay *replay, u32 pid)
{
	return find(replay, pid) && find(replay, pid)->is_process;
}

static int add_anyone(void *arg, const union perf_event *event,
		      const struct snapshot_stamp *stamp __maybe_unused)
{
	const bool fork = event->header.type == PERF_RECORD_FORK;
	const u32 pid = event->comm.pid, ids[] = { pid, fork ? event->fork.tid : event->comm.tid };
	struct snapshot_replay *replay = arg;

	if (!fork && event->header.type != PERF_RECORD_COMM &&
	    event->header.type != PERF_RECORD_MMAP2)
		return 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(ids); i++) {
		struct snapshot_sampled_task *task;

		task = snapshot_sampled_tasks__add(&replay->unresolved.sampled, ids[i]);
		if (!task)
			return -ENOMEM;

		task->moved |= task->last_seen && task->pid != pid;
		task->is_process |= ids[i] == pid;
		task->pid = pid;
		task->first_seen = replay->started;
		task->last_seen = UINT64_MAX;
	}
	return 0;
}

/*
 * A reader gives a child the mappings of its parent, so parents are wanted too. And an
 * EXIT, in @reborn, is given the FORK that next took its tid. Nobody needs what a process
 * had before an exec, if it has neither samples nor children from then.
 */
static int read_forks(const struct snapshot_history *history, struct snapshot_replay *replay,
		      struct hashmap *reborn)
{
	const struct snapshot_entry *entry;
	u64 pos = history->tail;

	while ((entry = snapshot_history__next(history, &pos))) {
		const struct perf_record_fork *fork = &entry->event.fork;
		struct snapshot_sampled_task *task;

		task = is_exec(&entry->event) ? find(replay, entry->event.comm.pid) : NULL;
		if (task && !task->has_forked && task->first_seen > entry->stamp.time)
			task->mapped_since = entry->stamp.time;
		if (fork->header.type != PERF_RECORD_FORK && fork->header.type != PERF_RECORD_EXIT)
			continue;

		task = find(replay, fork->tid);
		if (task && task->last_exit && fork->header.type == PERF_RECORD_FORK &&
		    hashmap__set(reborn, task->last_exit, entry, NULL, NULL))
			return -ENOMEM;
		if (task)
			task->last_exit = fork->header.type == PERF_RECORD_EXIT ? entry : NULL;
		if (fork->header.type == PERF_RECORD_EXIT || entry->stamp.time > replay->until ||
		    (fork->header.misc & PERF_RECORD_MISC_FORK_EXEC))
			continue;

		task = snapshot_sampled_tasks__add(&replay->unresolved.sampled, fork->ppid);
		if (!task)
			return -ENOMEM;

		task->pid = task->last_seen ? task->pid : fork->ppid;
		task->is_process = true;
		task->has_forked = true;
	}
	return 0;
}

/*
 * Some readers forget a task at its EXIT, which comes before its last samples
 * and, for a leader, maybe long before its threads'. So the record is sorted
 * after those, but before the tid is given out again. Its body keeps the time.
 */
static u64 exit_order(const struct snapshot_replay *replay, const struct hashmap *reborn,
		      const struct snapshot_entry *exit)
{
	const struct snapshot_sampled_task *task = find(replay, exit->event.fork.tid);
	const struct snapshot_entry *fork = snapshot_id_map__find(reborn, (long)exit);

	if (replay->everyone || !task || task->last_seen < exit->stamp.time)
		return exit->stamp.time;
	return min(fork ? fork->stamp.time - 1 : UINT64_MAX, task->last_seen + 1);
}

static int give_blank(struct snapshot_replay *replay, u32 pid, u32 tid, u64 time)
{
	const struct snapshot_stamp stamp = { .pid = pid, .tid = tid, .time = time };
	union perf_event event;

	event.fork = (struct perf_record_fork){
		.header = { PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, sizeof(event.fork) },
		.pid = pid, .ppid = SNAPSHOT_NO_PARENT, .tid = tid, .ptid = SNAPSHOT_NO_PARENT,
		.time = time,
	};
	return replay->fn(replay->arg, &event, &stamp);
}

/*
 * Blank a thread whenever its process became unresolved, up to @until. It becomes a process of
 * its own, as there is no telling whose it has become. A tid that was free may have been
 * taken in any loss.
 */
static int blank_thread(struct snapshot_replay *replay, u32 tid,
			const struct snapshot_sampled_task *task, u64 until)
{
	const struct snapshot_unresolved *unresolved = &replay->unresolved;
	const struct snapshot_history_gap *gap = (const void *)unresolved->losses.buf;
	const struct snapshot_sampled_task *process = find(replay, task->member_of);
	u64 free_from = task->last_exit && tid != task->member_of ? task->last_exit->stamp.time :
			UINT64_MAX;
	int err = 0;

	if (!is_followed(replay, task->member_of))
		free_from = task->member_since;
	for (size_t i = 0; i < unresolved->losses.len / sizeof(*gap); i++) {
		u64 time = max(gap[i].from, free_from + 1);

		if (gap[i].to > free_from && time < until)
			err = err ?: give_blank(replay, tid, tid, time);
	}

	for (gap = snapshot_unresolved__get(unresolved, process ? process->last_gap : 0); gap;
	     gap = snapshot_unresolved__get(unresolved, gap->previous)) {
		if (!gap->folded && gap->from >= task->member_since && gap->from < until)
			err = err ?: give_blank(replay, tid, tid, gap->from);
	}
	return err;
}

/* Its address may be another's by the end of a loss. A scan names those that are left. */
static int give_symbol(struct snapshot_replay *replay, const union perf_event *event,
		       const struct snapshot_stamp *stamp)
{
	const struct snapshot_history_gap *loss = (const void *)replay->unresolved.losses.buf;
	const struct snapshot_history_gap *end = loss +
						 replay->unresolved.losses.len / sizeof(*loss);
	struct snapshot_stamp later = *stamp;
	union perf_event gone;

	while (loss < end && loss->to < stamp->time)
		loss++;
	if (loss == end || (event->ksymbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		return replay->fn(replay->arg, event, stamp);
	if (loss->from <= stamp->time)
		return 0;

	memcpy(&gone, event, min_t(size_t, event->header.size, sizeof(gone)));
	gone.ksymbol.flags |= PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	later.time = loss->from;
	return replay->fn(replay->arg, event, stamp) ?: replay->fn(replay->arg, &gone, &later);
}

/* Readers go by the tid, and may have that in another process, or in none. */
static int give_mapping(struct snapshot_replay *replay, const union perf_event *event,
			const struct snapshot_stamp *stamp)
{
	const struct snapshot_sampled_task *task = find(replay, event->mmap2.tid);
	union perf_event copy;

	if ((task && !task->moved && task->pid == event->mmap2.pid) ||
	    event->header.size > sizeof(copy))
		return replay->fn(replay->arg, event, stamp);

	memcpy(&copy, event, event->header.size);
	copy.mmap2.tid = copy.mmap2.pid;
	return replay->fn(replay->arg, &copy, stamp);
}

static int give(void *arg, const union perf_event *event, const struct snapshot_stamp *stamp)
{
	struct snapshot_replay *replay = arg;
	const struct snapshot_unresolved *unresolved = &replay->unresolved;
	const u32 type = event->header.type, pid = event->comm.pid;
	int err = 0;

	if (type == PERF_RECORD_MMAP2 && find(replay, pid) &&
	    stamp->time < find(replay, pid)->mapped_since)
		return 0;
	if (type == PERF_RECORD_KSYMBOL)
		return give_symbol(replay, event, stamp);
	if ((!unresolved->list.len && !unresolved->losses.len && !unresolved->moved) ||
	    (type != PERF_RECORD_FORK && type != PERF_RECORD_COMM && type != PERF_RECORD_MMAP2))
		return replay->fn(replay->arg, event, stamp);

	if (snapshot_unresolved__at(unresolved, pid, stamp->time))
		return type == PERF_RECORD_FORK ?
		       give_blank(replay, event->fork.tid, event->fork.tid, stamp->time) : 0;

	if (type == PERF_RECORD_MMAP2)
		return give_mapping(replay, event, stamp);

	/* Threads that were made in the gap must not share what the new program maps. */
	if (is_exec(event) && snapshot_unresolved__at(unresolved, pid, stamp->time - 1))
		err = give_blank(replay, pid, pid, stamp->time);
	return err ?: replay->fn(replay->arg, event, stamp);
}

static int give_log(const struct snapshot_history *history, struct snapshot_replay *replay,
		    const struct hashmap *reborn)
{
	const struct snapshot_entry *entry;
	u64 pos = history->tail;
	int err = 0;

	while (!err && (entry = snapshot_history__next(history, &pos))) {
		const union perf_event *event = &entry->event;
		struct snapshot_stamp stamp = entry->stamp;

		if (stamp.time > replay->until || event->header.type >= SNAPSHOT_ENTRY_PAD)
			continue;
		if (event->header.type == PERF_RECORD_MMAP2 && !find(replay, event->mmap2.pid))
			continue;
		if (event->header.type == PERF_RECORD_EXIT)
			stamp.time = exit_order(replay, reborn, entry);
		err = give(replay, event, &stamp);
	}
	return err;
}

/* A reader keeps a thread in the process that it first saw it in, as that then was. */
static int place_thread(const struct snapshot_history *history, struct snapshot_replay *replay,
			u32 tid, struct snapshot_sampled_task *task)
{
	const struct snapshot_process *folded = snapshot_tasks__process_of(&history->tasks, tid);
	const struct snapshot_process *process = snapshot_id_map__find(&history->tasks.processes,
								       task->pid);
	u64 time = process ? process->since : 0;

	task->member_of = folded ? folded->pid : task->pid;
	task->member_since = 0;
	task->last_exit = NULL;
	if (folded && folded->unresolved_from && !is_followed(replay, folded->pid)) {
		u64 stale = max(folded->unresolved_from, folded->since);

		if (give_blank(replay, tid, tid, max(stale, task->unplaced)))
			return -ENOMEM;
	}
	if (task->moved && (task->unplaced || !folded))
		return give_blank(replay, tid, tid, 1);
	if (tid == task->pid || !process || task->unplaced <= time || task->first_seen >= time ||
	    snapshot_unresolved__at(&replay->unresolved, task->pid, time))
		return 0;
	return give_blank(replay, task->pid, tid, time);
}

/* Follow each tid from one process to the next. */
static int give_blanks(const struct snapshot_history *history, struct snapshot_replay *replay)
{
	struct hashmap *sampled = &replay->unresolved.sampled;
	const struct snapshot_entry *entry;
	struct snapshot_sampled_task *task;
	struct hashmap_entry *id;
	u64 pos = history->tail;
	size_t bucket;
	int err = 0;

	hashmap__for_each_entry(sampled, id, bucket)
		err = err ?: place_thread(history, replay, id->key, id->pvalue);

	while (!err && replay->unresolved.list.len &&
	       (entry = snapshot_history__next(history, &pos))) {
		const union perf_event *event = &entry->event;
		const bool exits = event->header.type == PERF_RECORD_EXIT, execs = is_exec(event);
		const u32 tid = execs ? event->comm.tid : event->fork.tid;

		if (!exits && !execs && event->header.type != PERF_RECORD_FORK)
			continue;

		task = find(replay, tid);
		if (task && !exits) {
			err = blank_thread(replay, tid, task, entry->stamp.time);
			task->member_of = event->comm.pid;
			task->member_since = entry->stamp.time;
		}
		if (task)
			task->last_exit = exits ? entry : NULL;
	}

	hashmap__for_each_entry(sampled, id, bucket) {
		task = id->pvalue;
		err = err ?: blank_thread(replay, id->key, task, UINT64_MAX);
		task->last_exit = NULL;
	}
	return err;
}

static u64 count_dropped(const struct snapshot_history *history, const struct hashmap *sampled)
{
	struct hashmap_entry *id;
	u64 dropped = 0;
	size_t bucket;

	hashmap__for_each_entry(sampled, id, bucket) {
		const struct snapshot_sampled_task *task = id->pvalue;
		const struct snapshot_process *process;

		process = snapshot_id_map__find(&history->tasks.processes, id->key);
		if (process && task->last_seen)
			dropped += snapshot_mappings__dropped(process->mappings);
	}
	return dropped;
}

/* All that is not about tasks, up to the position @end of the log. */
static int give_objects(const struct snapshot_history *history, u64 end,
			struct snapshot_replay *replay)
{
	int err = snapshot_kernel_objects__replay(&history->objects, give, replay);
	const struct snapshot_entry *entry;
	u64 pos = history->tail;

	while (!err && pos < end && (entry = snapshot_history__next(history, &pos))) {
		if (!snapshot_entry__is_of_task(&entry->event))
			err = give(replay, &entry->event, &entry->stamp);
	}
	return err;
}

/* @history may be a later view of @whole, which has no objects of its own. */
static int replay_view(const struct snapshot_history *history, const struct snapshot_history *whole,
		       struct snapshot_replay *replay)
{
	struct hashmap reborn;
	int err;

	if (replay->everyone)
		snapshot_history__walk(history, add_anyone, replay);

	snapshot_id_map__init(&reborn);
	err = read_forks(history, replay, &reborn) ?:
	      snapshot_unresolved__find(&replay->unresolved, history) ?:
	      snapshot_tasks__replay(&history->tasks, &replay->unresolved.sampled, give, replay) ?:
	      give_objects(whole, history->tail, replay) ?:
	      give_blanks(history, replay) ?: give_log(history, replay, &reborn);
	hashmap__clear(&reborn);
	replay->dropped_maps = count_dropped(history, &replay->unresolved.sampled);
	return err;
}

static int fold_view(struct snapshot_history *view, u64 before)
{
	const struct snapshot_entry *entry;
	u64 pos = view->tail;
	int err = 0;

	while (!err && (entry = snapshot_history__next(view, &pos)) && entry->stamp.time < before) {
		err = snapshot_history__apply(&view->tasks, &entry->event, entry->stamp.time);
		view->horizon = max(view->horizon, entry->stamp.time);
		view->tail = pos;
	}
	snapshot_tasks__expire(&view->tasks, before);
	return err;
}

int snapshot_history__replay(const struct snapshot_history *history, struct snapshot_replay *replay)
{
	struct snapshot_history view = {
		.horizon = history->horizon, .log = history->log, .size = history->size,
		.head = history->head, .tail = history->tail,
	};
	int err;

	if (!replay->since)
		return replay_view(history, history, replay);

	err = snapshot_tasks__copy(&view.tasks, &history->tasks) ?:
	      fold_view(&view, replay->since) ?: replay_view(&view, history, replay);
	snapshot_tasks__clear(&view.tasks);
	return err;
}
