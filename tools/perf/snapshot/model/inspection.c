// SPDX-License-Identifier: GPL-2.0
/* From the tables of the inspections to the threads. */
#include <linux/string.h>

#include "snapshot/model/inspection.h"

#define FRAMES_MAX	64

/* A process's ancestors are looked at no further than this. */
#define ANCESTORS_MAX	32

const char *model__text(const struct model *model, u32 id)
{
	return snapshot_id_map__find(&model->texts, id) ?: "";
}

static void take_texts(struct model *model)
{
	const struct strbuf *table = &model->info->tables[SNAPSHOT_TABLE_TEXTS];
	const char *end = table->buf + table->len;

	for (const char *text = table->buf; text < end && memchr(text, '\0', end - text);
	     text += strlen(text) + 1)
		model__keep_text(model, text);
}

static struct model_stack *kernel_stack_of(struct model *model, u32 id)
{
	struct model_stack *stack = id ? snapshot_id_map__find(&model->stacks, id) : NULL;
	char *names = id && !stack ? strdup(model__text(model, id)) : NULL, *rest = names, *name;
	const char *functions[FRAMES_MAX];
	unsigned int nr = 0;

	if (!names)
		return stack;

	while (nr < FRAMES_MAX && (name = strsep(&rest, " ")))
		functions[nr++] = model__keep_text(model, name);
	free(names);
	return model__add_kernel_stack(model, id, functions, nr);
}

static struct model_thread *findnew_thread(struct model *model, u32 tid)
{
	return snapshot_id_map__find(&model->by_tid, tid) ?: model__add_thread(model, tid);
}

static void take_task(struct model *model, const struct snapshot_task *task)
{
	struct model_thread *thread = findnew_thread(model, task->tid);
	struct model_seen_wait seen = { .time = task->time };

	/* Its tid has been used again since. */
	if (!thread || thread->born > task->time)
		return;

	thread->pid = task->pid;
	thread->user = !task->in_kernel;
	thread->low_priority |= task->low_priority;
	thread->cgroups = model__text(model, task->cgroups);
	thread->parent_pid = task->parent;
	if (!*thread->comm)
		scnprintf(thread->comm, sizeof(thread->comm), "%.15s", task->comm);
	if (!task->state || !strchr("SDTt", task->state))
		return;

	seen.state = task->state == 'S' ? SNAPSHOT_STATE_SLEEPING :
		     task->state == 'D' ? SNAPSHOT_STATE_BLOCKED : SNAPSHOT_STATE_STOPPED;
	seen.sample = model__add_sample(model, (struct model_sample){
		.time = task->time, .argument = task->futex, .thread = thread, .cpu = -1,
		.site = model_site(task->sp, task->pc), .stack = task->kernel_stack,
		.place = task->kernel_stack, .kernel = kernel_stack_of(model, task->kernel_stack),
	});
	model__add(model, &thread->seen_waits, &seen, sizeof(seen));
}

static void add_blocker(struct model *model, struct model_thread *thread,
			const struct snapshot_blocker *blocker)
{
	if (thread)
		model__add(model, &thread->blockers, blocker, sizeof(*blocker));
}

/* The kernel knows only the process that waits for a file lock. */
static void take_blocker(struct model *model, const struct snapshot_blocker *blocker)
{
	struct model_thread *thread;

	if (blocker->kind != SNAPSHOT_BLOCKER_FILE_LOCK) {
		add_blocker(model, snapshot_id_map__find(&model->by_tid, blocker->tid), blocker);
		return;
	}

	list_for_each_entry(thread, &model->threads, node) {
		if (thread->pid == blocker->tid)
			add_blocker(model, thread, blocker);
	}
}

/* One that had ended by the inspection is taken to be like the process that made it. */
static void inherit(struct model_thread *thread)
{
	const struct model_thread *process = thread->process, *known = process;

	for (int i = 0; i < ANCESTORS_MAX && known->parent && !known->cgroups; i++)
		known = known->parent->process;

	thread->cgroups = thread->cgroups ?: process->cgroups;
	thread->cgroup_id = thread->cgroup_id ?: process->cgroup_id;
	/* No record need name a helper, since the recorder leaves its own out. */
	thread->ours |= model_is_perf(process->comm);
	thread->low_priority |= known != process && known->low_priority;
	thread->serves = process->serves || (known->serves && !strcmp(known->comm, process->comm));
}

static void find_processes(struct model *model)
{
	struct model_thread *thread, *first;

	list_for_each_entry(thread, &model->threads, node) {
		first = snapshot_id_map__find(&model->by_tid, thread->pid);
		if (first && first->pid == thread->pid && thread->tid != thread->pid)
			thread->process = first;
		if (thread->parent && thread->parent->pid != thread->pid && !thread->parent_pid)
			thread->parent_pid = thread->parent->pid;
	}
}

void model__take_inspections(struct model *model)
{
	const struct snapshot_listener *listener;
	const struct snapshot_blocker *blocker;
	const struct snapshot_task *task;
	struct model_thread *thread;

	take_texts(model);
	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_TASKS, task)
		take_task(model, task);
	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_BLOCKERS, blocker)
		take_blocker(model, blocker);
	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_LISTENERS, listener) {
		thread = snapshot_id_map__find(&model->by_tid, listener->pid);
		if (thread)
			thread->serves = true;
	}

	find_processes(model);
	list_for_each_entry(thread, &model->threads, node)
		inherit(thread);
}

const struct snapshot_blocker *model__blocker(const struct model_thread *thread,
					      const struct model_interval *wait)
{
	const struct snapshot_blocker *blocker, *found = NULL;

	/* The last inspection begins just after the time at which open waits are cut. */
	snapshot_array__for_each(&thread->blockers, blocker) {
		if (wait->waiting == 1 && blocker->time >= wait->from &&
		    (wait->open || blocker->time + MODEL_READ_LATE_NS < wait->to))
			found = blocker;
	}
	return found;
}

bool model__is_service_port(const struct model *model, u16 port,
			    const struct snapshot_listener **listening)
{
	const struct snapshot_listener *listener;
	bool found = false;

	snapshot_table__for_each(model->info, SNAPSHOT_TABLE_LISTENERS, listener) {
		if (!port || listener->port != port)
			continue;

		found = true;
		if (listening && listener->listens)
			*listening = listener;
	}
	return found;
}
