// SPDX-License-Identifier: GPL-2.0
/*
 * An interval counts if the event that ends it is the one that its start calls for. Where it is
 * not, records are missing, and the ending event alone implies what came just before it.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/perf_event.h>

#include "snapshot/model/switches.h"

#define RACE_NS		(100 * NSEC_PER_USEC)

static const struct model_interval running, runnable = { .runnable = 1 };
static const struct model_interval waiting = { .waiting = 1 };

struct model_cpu *model_switches__cpu(struct model_switches *switches, int cpu)
{
	if (cpu < 0)
		return NULL;

	return snapshot_id_map__findnew(&switches->model->cpus, cpu, sizeof(struct model_cpu));
}

static const struct model_cpu_switch *last_switch(const struct model_cpu *cpu)
{
	const struct model_cpu_switch *end = snapshot_array__end(&cpu->switches);

	return cpu->switches.len ? end - 1 : NULL;
}

static bool is_like(const struct model_thread *thread, const struct model_interval *like)
{
	return thread->seen && thread->pending.waiting == like->waiting &&
	       thread->pending.runnable == like->runnable;
}

/* The thread was in the state of @ended, and is now in that of @begun. */
static void change(struct model *model, struct model_thread *thread, u64 time,
		   const struct model_interval *ended, const struct model_interval *begun)
{
	struct model_interval interval = thread->pending;

	if (!is_like(thread, ended)) {
		interval = *ended;
		interval.from = thread->seen ? thread->pending.from : thread->born;
		interval.implied = thread->seen || !thread->born;
		interval.last_cpu = -1;
	}
	interval.to = time;
	interval.waker = ended->waker;
	interval.cpu = begun->cpu;
	model__add(model, &thread->switched, &interval, sizeof(interval));

	thread->pending = *begun;
	thread->pending.from = time;
	thread->seen = true;
	thread->woken_at = 0;
}

static void leaves(struct model *model, struct model_thread *thread, u64 time, int cpu,
		   enum snapshot_task_state state, u32 own)
{
	struct model_interval begun = state == SNAPSHOT_STATE_RUNNABLE ? runnable : waiting;
	const u64 woken_at = thread->woken_at;

	if (state != SNAPSHOT_STATE_RUNNABLE)
		begun.state = state;
	begun.preempted = begun.runnable;
	begun.own = own;
	begun.cpu = cpu;
	begun.last_cpu = cpu;
	change(model, thread, time, &running, &begun);

	/* Its waker can come between its last look at the condition and its switch. */
	if (begun.waiting && woken_at && time - woken_at < RACE_NS)
		thread->woken_at = woken_at;
	thread->seen = state != SNAPSHOT_STATE_DEAD;
}

static void wake(struct model *model, struct model_thread *thread, u64 time, u32 waker)
{
	struct model_interval ended = waiting, begun = runnable;

	/* The first waking of a new thread is its start, unless a hole has hidden the real one. */
	if (thread->born && !thread->seen) {
		ended = runnable;
		ended.woken_again = true;
	}
	ended.waker = waker;
	begun.cpu = -1;
	begun.last_cpu = thread->seen ? thread->pending.last_cpu : -1;
	begun.own = thread->pending.own;
	change(model, thread, time, &ended, &begun);
}

/* A thread that seemed awake was woken. What that meant shows only now, as it gets a CPU. */
static void take_late_waking(struct model *model, struct model_thread *thread)
{
	struct model_interval rest = thread->pending, ended = runnable;

	if (is_like(thread, &waiting)) {
		thread->pending.waiting = 0;
		thread->pending.runnable = 1;
	} else if (is_like(thread, &running)) {
		wake(model, thread, thread->woken_at, thread->woken_by);
	} else {
		thread->pending.woken_again = true;
		ended.waker = thread->woken_by;
		change(model, thread, thread->woken_at, &ended, &rest);
	}
}

static void comes(struct model *model, struct model_thread *thread, u64 time, int cpu)
{
	struct model_interval begun = running;
	bool waited;

	if (thread->woken_at)
		take_late_waking(model, thread);

	waited = is_like(thread, &waiting) ||
		 (!model->has_wakings && !thread->born && !is_like(thread, &runnable));
	begun.cpu = cpu;
	begun.last_cpu = cpu;
	change(model, thread, time, waited ? &waiting : &runnable, &begun);
}

void model_switches__switch(struct model_switches *switches, u64 time, int cpu,
			    struct model_thread *prev, enum snapshot_task_state state, u32 own,
			    struct model_thread *next)
{
	struct model_cpu *where = model_switches__cpu(switches, cpu);
	const struct model_cpu_switch given = { time, next }, *last;
	struct model *model = switches->model;

	model->has_switches = true;
	if (where) {
		last = last_switch(where);
		switches->nr++;
		switches->nr_unexpected += last && last->thread != prev;
		model__add(model, &where->switches, &given, sizeof(given));
		model->all_switches |= !prev;
	}
	if (prev)
		leaves(model, prev, time, cpu, state, own);
	if (next)
		comes(model, next, time, cpu);
}

void model_switches__wake(struct model_switches *switches, u64 time,
			  struct model_thread *thread, u32 waker)
{
	if (is_like(thread, &running) || is_like(thread, &runnable)) {
		thread->woken_at = time;
		thread->woken_by = waker;
	} else {
		wake(switches->model, thread, time, waker);
	}
}

void model_switches__record(struct model_switches *switches, u64 time, int cpu,
			    struct model_thread *thread, u16 misc)
{
	switches->model->has_switches = true;
	if (misc & PERF_RECORD_MISC_SWITCH_OUT)
		leaves(switches->model, thread, time, cpu,
		       misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SNAPSHOT_STATE_RUNNABLE :
								    SNAPSHOT_STATE_SLEEPING, 0);
	else
		comes(switches->model, thread, time, cpu);
}

static void add_hole(struct model *model, u64 from, u64 to)
{
	const struct model_hole hole = { to, from };

	if (from < to)
		model__add(model, &model->holes, &hole, sizeof(hole));
}

void model_switches__lost(struct model_switches *switches, u64 time, int cpu)
{
	const struct model_cpu *where = model_switches__cpu(switches, cpu);
	const struct model_cpu_switch *last = where ? last_switch(where) : NULL;

	if (time != (u64)-1)
		add_hole(switches->model, last ? last->time : 0, time);
}

/* A CPU's switches are whole from its first on, and from when all of its rings are. */
static u64 whole_since(const struct model *model)
{
	const struct snapshot_info *info = model->info;
	u64 since = info->nr_spans ? 0 : model->first;

	for (unsigned int i = 0; i < info->nr_spans; i++) {
		const struct model_cpu *cpu = snapshot_id_map__find(&model->cpus,
								    info->spans[i].cpu);
		u64 own = info->spans[i].since;

		if (cpu && cpu->switches.len)
			own = min(own, ((const struct model_cpu_switch *)cpu->switches.buf)->time);
		since = max(since, own);
	}
	return since;
}

static int by_start(const void *a, const void *b)
{
	const struct model_hole *x = a, *y = b;

	return x->from < y->from ? -1 : x->from > y->from;
}

static void list_holes(struct model *model)
{
	const struct snapshot_info *info = model->info;
	struct model_hole *hole, *last;

	add_hole(model, 0, whole_since(model));
	for (unsigned int i = 0; i < info->nr_losses; i++) {
		const struct snapshot_loss *loss = &info->losses[i];

		if (loss->kind == SNAPSHOT_LOSS_SWITCHES || loss->kind == SNAPSHOT_LOSS_PAUSE ||
		    loss->kind == SNAPSHOT_LOSS_GAP || loss->kind == SNAPSHOT_LOSS_CHUNK)
			add_hole(model, loss->from,
				 loss->to < info->head.end ? loss->to : UINT64_MAX);
	}
	if (!model->holes.len)
		return;

	last = (void *)model->holes.buf;
	qsort(last, snapshot_array__nr(&model->holes, *last), sizeof(*last), by_start);
	snapshot_array__for_each(&model->holes, hole) {
		if (hole->from <= last->to)
			last->to = max(last->to, hole->to);
		else
			*++last = *hole;
	}
	model->holes.len = (char *)(last + 1) - model->holes.buf;
}

void model_switches__finish(struct model_switches *switches)
{
	struct model *model = switches->model;
	struct model_thread *thread;

	/* A file with the switches of some threads only has each of them come from nowhere. */
	model->all_switches |= switches->nr > 20 && switches->nr_unexpected < switches->nr / 20;
	list_holes(model);

	list_for_each_entry(thread, &model->threads, node) {
		thread->pending.to = model->end;
		thread->pending.open = true;
		if (thread->seen && !thread->exited && (model->all_switches || !switches->nr))
			model__add(model, &thread->switched, &thread->pending,
				   sizeof(thread->pending));
	}
}
