// SPDX-License-Identifier: GPL-2.0
/* Names, mappings and namespaces of tasks, folded from sideband records. */
#include <errno.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "snapshot/events/sampled-tasks.h"
#include "snapshot/history/mappings.h"
#include "snapshot/history/tasks.h"

/*
 * EXIT is written before a task tears down its memory and files, and CPU-wide
 * events go on sampling it while it does. So its state outlives it by a little.
 */
#define EXITED_KEEP_NS	(10ULL * NSEC_PER_SEC)
#define EXITED_KEEP_NR	512

struct task {
	struct list_head sibling;
	struct list_head exited;	/* empty while it lives */
	struct snapshot_process *process;
	u32 tid;
	u64 since;			/* since when it has had this name, in this process */
	u64 exit_time;
	char comm[16];			/* empty if unknown */
	union perf_event *namespaces;
};

void snapshot_tasks__init(struct snapshot_tasks *tasks)
{
	memset(tasks, 0, sizeof(*tasks));
	snapshot_id_map__init(&tasks->threads);
	snapshot_id_map__init(&tasks->processes);
	INIT_LIST_HEAD(&tasks->exited);
}

static void set_alive(struct snapshot_tasks *tasks, struct task *task)
{
	if (!list_empty(&task->exited)) {
		list_del_init(&task->exited);
		tasks->nr_exited--;
	}
}

static void set_exited(struct snapshot_tasks *tasks, struct task *task, u64 time)
{
	if (list_empty(&task->exited)) {
		list_add_tail(&task->exited, &tasks->exited);
		tasks->nr_exited++;
		task->exit_time = time;
	}
}

static void drop_if_empty(struct snapshot_tasks *tasks, struct snapshot_process *process)
{
	if (!list_empty(&process->threads))
		return;

	hashmap__delete(&tasks->processes, process->pid, NULL, NULL);
	snapshot_mappings__put(process->mappings);
	free(process);
}

static void drop_task(struct snapshot_tasks *tasks, struct task *task)
{
	set_alive(tasks, task);
	hashmap__delete(&tasks->threads, task->tid, NULL, NULL);
	list_del(&task->sibling);
	drop_if_empty(tasks, task->process);
	free(task->namespaces);
	free(task);
}

/* @id is given to a new task, so whoever had it, as a tid or a pid, is gone. */
static void retire_id(struct snapshot_tasks *tasks, u32 id)
{
	struct task *task = snapshot_id_map__find(&tasks->threads, id);
	struct snapshot_process *process;

	if (task)
		drop_task(tasks, task);
	while ((process = snapshot_id_map__find(&tasks->processes, id)))
		drop_task(tasks, list_first_entry(&process->threads, struct task, sibling));
}

void snapshot_tasks__clear(struct snapshot_tasks *tasks)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe((&tasks->threads), entry, next, bucket)
		drop_task(tasks, entry->pvalue);
	hashmap__clear(&tasks->threads);
	hashmap__clear(&tasks->processes);
}

static struct task *findnew_task(struct snapshot_tasks *tasks, u32 pid, u32 tid, u64 time)
{
	struct task *task = snapshot_id_map__find(&tasks->threads, tid);
	struct snapshot_process *process;

	if (task && task->process->pid == pid)
		return task;
	if (task || tid != pid)
		retire_id(tasks, tid);

	process = snapshot_id_map__findnew(&tasks->processes, pid, sizeof(*process));
	if (!process)
		return NULL;
	/* A process that has only just been allocated is all zeroes. */
	if (!process->threads.next) {
		process->pid = pid;
		process->since = time;
		process->unresolved_from = tasks->incomplete ? time : 0;
		INIT_LIST_HEAD(&process->threads);
	}

	task = snapshot_id_map__findnew(&tasks->threads, tid, sizeof(*task));
	if (!task) {
		drop_if_empty(tasks, process);
		return NULL;
	}
	task->process = process;
	task->tid = tid;
	task->since = time;
	INIT_LIST_HEAD(&task->exited);
	if (tid == pid)
		list_add(&task->sibling, &process->threads);
	else
		list_add_tail(&task->sibling, &process->threads);
	return task;
}

static int set_namespaces(struct task *task, const union perf_event *event)
{
	zfree(&task->namespaces);
	if (!event)
		return 0;

	task->namespaces = malloc(event->header.size);
	if (!task->namespaces)
		return -ENOMEM;

	memcpy(task->namespaces, event, event->header.size);
	task->namespaces->namespaces.pid = task->process->pid;
	task->namespaces->namespaces.tid = task->tid;
	return 0;
}

static int copy_process(struct snapshot_tasks *to, const struct snapshot_process *process)
{
	const struct task *task;
	struct task *copy = NULL;

	list_for_each_entry(task, &process->threads, sibling) {
		copy = findnew_task(to, process->pid, task->tid, task->since);
		if (!copy || set_namespaces(copy, task->namespaces))
			return -ENOMEM;

		memcpy(copy->comm, task->comm, sizeof(copy->comm));
	}
	if (!copy)
		return 0;

	copy->process->ppid = process->ppid;
	copy->process->mappings = snapshot_mappings__get(process->mappings);
	copy->process->since = process->since;
	copy->process->unresolved_from = process->unresolved_from;
	return 0;
}

int snapshot_tasks__copy(struct snapshot_tasks *to, const struct snapshot_tasks *from)
{
	struct hashmap_entry *entry;
	const struct task *task;
	size_t bucket;

	snapshot_tasks__init(to);
	hashmap__for_each_entry((&from->processes), entry, bucket) {
		if (copy_process(to, entry->pvalue))
			return -ENOMEM;
	}
	list_for_each_entry(task, &from->exited, exited) {
		struct task *copy = snapshot_id_map__find(&to->threads, task->tid);

		if (copy)
			set_exited(to, copy, task->exit_time);
	}
	to->lost_until = from->lost_until;
	to->incomplete = from->incomplete;
	return 0;
}

static int fold_fork(struct snapshot_tasks *tasks, const struct perf_record_fork *fork, u64 time)
{
	struct snapshot_process *parent_process;
	struct task *task, *parent;

	retire_id(tasks, fork->tid);
	task = findnew_task(tasks, fork->pid, fork->tid, time);
	if (!task)
		return -ENOMEM;

	if (fork->pid == fork->tid)
		task->process->ppid = fork->ppid;

	/* This FORK was made up from /proc, and the name and mappings follow it. */
	if (fork->header.misc & PERF_RECORD_MISC_FORK_EXEC) {
		task->process->unresolved_from = 0;
		return 0;
	}

	parent_process = snapshot_id_map__find(&tasks->processes, fork->ppid);
	if (fork->pid == fork->tid && parent_process) {
		task->process->mappings = snapshot_mappings__get(parent_process->mappings);
		task->process->unresolved_from = parent_process->unresolved_from ? time : 0;
	}

	parent = snapshot_id_map__find(&tasks->threads, fork->ptid);
	if (!parent || parent == task)
		return 0;

	memcpy(task->comm, parent->comm, sizeof(task->comm));
	return set_namespaces(task, parent->namespaces);
}

static int fold_comm(struct snapshot_tasks *tasks, const struct perf_record_comm *comm, u64 time)
{
	struct task *other, *task = findnew_task(tasks, comm->pid, comm->tid, time);

	if (!task)
		return -ENOMEM;

	if (strncmp(task->comm, comm->comm, sizeof(task->comm) - 1))
		task->since = time;
	scnprintf(task->comm, sizeof(task->comm), "%.15s", comm->comm);
	if (!(comm->header.misc & PERF_RECORD_MISC_COMM_EXEC))
		return 0;

	/*
	 * A thread that execs takes over the leader's tid after the leader's
	 * EXIT, and its own tid never gets one.
	 */
	list_for_each_entry(other, &task->process->threads, sibling)
		set_exited(tasks, other, time);
	set_alive(tasks, task);

	snapshot_mappings__put(task->process->mappings);
	task->process->mappings = NULL;
	task->process->since = time;
	if (time > tasks->lost_until)
		task->process->unresolved_from = 0;
	return 0;
}

static int fold_mmap(struct snapshot_tasks *tasks, const struct perf_record_mmap2 *mmap2, u64 time)
{
	struct task *task = findnew_task(tasks, mmap2->pid, mmap2->tid, time);
	int changed = task ? snapshot_mappings__map(&task->process->mappings, mmap2) : -ENOMEM;

	if (changed > 0)
		task->process->since = max(task->process->since, time);
	return min(changed, 0);
}

void snapshot_tasks__expire(struct snapshot_tasks *tasks, u64 time)
{
	while (tasks->nr_exited) {
		struct task *task = list_first_entry(&tasks->exited, struct task, exited);

		if (tasks->nr_exited <= EXITED_KEEP_NR && task->exit_time + EXITED_KEEP_NS > time)
			break;
		drop_task(tasks, task);
	}
}

static void fold_exit(struct snapshot_tasks *tasks, u32 tid, u64 time)
{
	struct task *task = snapshot_id_map__find(&tasks->threads, tid);

	if (task)
		set_exited(tasks, task, time);
	snapshot_tasks__expire(tasks, time);
}

void snapshot_tasks__lose(struct snapshot_tasks *tasks, u64 from, u64 to)
{
	struct hashmap_entry *entry;
	size_t bucket;

	tasks->lost_until = to;
	tasks->incomplete = true;
	hashmap__for_each_entry((&tasks->processes), entry, bucket) {
		struct snapshot_process *process = entry->pvalue;

		process->unresolved_from = process->unresolved_from ?:
								      max(from, process->since + 1);
	}
}

void snapshot_tasks__idle(struct snapshot_tasks *tasks, u32 pid, u64 until)
{
	struct snapshot_process *process = snapshot_id_map__find(&tasks->processes, pid);

	if (process && process->unresolved_from)
		process->unresolved_from = until > tasks->lost_until ?
						   0 :
						   max(process->unresolved_from, until);
}

void snapshot_tasks__swept(struct snapshot_tasks *tasks, u64 started, u64 time)
{
	struct hashmap_entry *entry;
	struct task *task;
	size_t bucket;

	tasks->incomplete = tasks->lost_until > started;
	hashmap__for_each_entry((&tasks->processes), entry, bucket) {
		struct snapshot_process *process = entry->pvalue;

		if (!process->unresolved_from || process->unresolved_from > started)
			continue;

		list_for_each_entry(task, &process->threads, sibling)
			set_exited(tasks, task, time);
	}
	snapshot_tasks__expire(tasks, time);
}

int snapshot_tasks__fold(struct snapshot_tasks *tasks, const union perf_event *event, u64 time)
{
	struct task *task;

	switch (event->header.type) {
	case PERF_RECORD_FORK:
		return fold_fork(tasks, &event->fork, time);
	case PERF_RECORD_COMM:
		return fold_comm(tasks, &event->comm, time);
	case PERF_RECORD_MMAP2:
		return fold_mmap(tasks, &event->mmap2, time);
	case PERF_RECORD_NAMESPACES:
		task = findnew_task(tasks, event->namespaces.pid, event->namespaces.tid, time);
		return task ? set_namespaces(task, event) : -ENOMEM;
	case PERF_RECORD_EXIT:
		fold_exit(tasks, event->fork.tid, time);
		return 0;
	default:
		return 0;
	}
}

u64 snapshot_tasks__since(const struct snapshot_tasks *tasks, u32 tid, u64 otherwise)
{
	const struct task *task = snapshot_id_map__find(&tasks->threads, tid);

	if (!task)
		return otherwise;
	return tid == task->process->pid ? task->process->since : task->since;
}

const struct snapshot_process *snapshot_tasks__process_of(const struct snapshot_tasks *tasks,
							  u32 tid)
{
	const struct task *task = snapshot_id_map__find(&tasks->threads, tid);

	return task ? task->process : NULL;
}

/* Only a sample that is older must not see a record. Otherwise it has always been true. */
static u64 date_for(const struct hashmap *sampled, u32 id, u64 since)
{
	const struct snapshot_sampled_task *seen = sampled ? snapshot_id_map__find(sampled, id) :
						   NULL;

	return seen && seen->last_seen && seen->first_seen < since ? since : 0;
}

static int replay_birth(const struct snapshot_tasks *tasks, const struct task *task, u64 time,
			u64 named, snapshot_entry_fn fn, void *arg)
{
	const struct snapshot_process *process = task->process;
	const bool leads = task->tid == process->pid;
	const struct snapshot_stamp stamp = {
		.pid = process->pid, .tid = task->tid, .time = leads ? time : named,
	};
	u32 parent = leads ? process->ppid : process->pid;
	struct task *holder = snapshot_id_map__find(&tasks->threads, parent);
	union perf_event event;

	/* Told of a parent whose pid is now a thread's tid, readers forget that thread. */
	if (holder && holder->process->pid != parent)
		parent = 0;

	/* Readers would give it the parent's name, until its own is due. */
	if ((leads && named) || !task->comm[0])
		parent = SNAPSHOT_NO_PARENT;

	/* FORK_EXEC keeps readers from copying the parent's mappings. */
	event.fork = (struct perf_record_fork){
		.header = { PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, sizeof(event.fork) },
		.pid = process->pid, .ppid = parent, .tid = task->tid, .ptid = parent,
	};
	return fn(arg, &event, &stamp) ?: task->namespaces ? fn(arg, task->namespaces, &stamp) : 0;
}

static int replay_name(const struct task *task, u64 time, snapshot_entry_fn fn, void *arg)
{
	const struct snapshot_stamp stamp = {
		.pid = task->process->pid, .tid = task->tid, .time = time,
	};
	union perf_event event;

	event.comm = (struct perf_record_comm){
		.header = { PERF_RECORD_COMM, 0, sizeof(event.comm) },
		.pid = stamp.pid, .tid = stamp.tid,
	};
	memcpy(event.comm.comm, task->comm, sizeof(task->comm));
	return fn(arg, &event, &stamp);
}

static int replay_process(const struct snapshot_tasks *tasks,
			  const struct snapshot_process *process, const struct hashmap *sampled,
			  snapshot_entry_fn fn, void *arg)
{
	bool was_sampled = snapshot_sampled_tasks__has(sampled, process->pid);
	u64 time = date_for(sampled, process->pid, process->since);
	const struct task *task;

	/* Tracepoints name tasks that no sample is of, so the living are all named. */
	list_for_each_entry(task, &process->threads, sibling) {
		u64 named = max(time, date_for(sampled, task->tid, task->since));
		int err;

		if (!list_empty(&task->exited) && !snapshot_sampled_tasks__has(sampled, task->tid))
			continue;

		err = was_sampled ? replay_birth(tasks, task, time, named, fn, arg) : 0;
		if (!err && task->comm[0])
			err = replay_name(task, named, fn, arg);
		if (err)
			return err;
	}
	return was_sampled ?
	       snapshot_mappings__replay(process->mappings, process->pid, time, fn, arg) : 0;
}

int snapshot_tasks__replay(const struct snapshot_tasks *tasks, const struct hashmap *sampled,
			   snapshot_entry_fn fn, void *arg)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&tasks->processes), entry, bucket) {
		int err = replay_process(tasks, entry->pvalue, sampled, fn, arg);

		if (err)
			return err;
	}
	return 0;
}
