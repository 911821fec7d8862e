// SPDX-License-Identifier: GPL-2.0
/*
 * A stretch counts if the event that ends it is the one that its start calls for. Where it is
 * not, records are missing, and the ending event alone implies what came just before it.
 */
#include <errno.h>
#include <stdlib.h>

#include "snapshot/why/switches.h"

/* Bits of sched_switch's prev_state. A task that was preempted has none of them. */
#define STATE_BLOCKED	0x02
#define STATE_STOPPED	0x0c
#define STATE_DEAD	0x30
#define STATE_PARKED	0xc0
#define STATE_ANY	0xff

static const struct snapshot_stretch running, runnable = { .runnable = 1 };
static const struct snapshot_stretch waiting = { .waiting = 1 };

struct snapshot_cpu *snapshot_switches__cpu(struct snapshot_switches *switches, int cpu)
{
	if (cpu < 0)
		return NULL;

	return snapshot_id_map__findnew(&switches->model->cpus, cpu, sizeof(struct snapshot_cpu));
}

static const struct snapshot_turn *last_turn(const struct snapshot_cpu *cpu)
{
	const struct snapshot_turn *end = snapshot_array__end(&cpu->turns);

	return cpu->turns.len ? end - 1 : NULL;
}

static bool is_like(const struct snapshot_life *life, const struct snapshot_stretch *like)
{
	return life->seen && life->pending.waiting == like->waiting &&
	       life->pending.runnable == like->runnable;
}

/* The thread was in the state of @ended, and is now in that of @begun. */
static void change(struct snapshot_model *model, struct snapshot_life *life, u64 time,
		   const struct snapshot_stretch *ended, const struct snapshot_stretch *begun)
{
	struct snapshot_stretch stretch = life->pending;

	if (!is_like(life, ended)) {
		stretch = *ended;
		stretch.from = life->seen ? life->pending.from : life->born;
		stretch.implied = life->seen || !life->born;
		stretch.last_cpu = -1;
	}
	stretch.to = time;
	stretch.waker = ended->waker;
	stretch.cpu = begun->cpu;
	snapshot_model__add(model, &life->switched, &stretch, sizeof(stretch));

	life->pending = *begun;
	life->pending.from = time;
	life->seen = true;
}

static void leaves(struct snapshot_model *model, struct snapshot_life *life, u64 time, int cpu,
		   u64 state, u32 own)
{
	struct snapshot_stretch begun = state & STATE_ANY ? waiting : runnable;

	begun.state = state & STATE_STOPPED ? SNAPSHOT_STOPPED :
		      state & STATE_PARKED ? SNAPSHOT_PARKED :
		      state & STATE_BLOCKED ? SNAPSHOT_BLOCKED : SNAPSHOT_SLEEPING;
	begun.preempted = begun.runnable;
	begun.own = own;
	begun.cpu = cpu;
	begun.last_cpu = cpu;
	change(model, life, time, &running, &begun);
	life->seen = !(state & STATE_DEAD);
}

static void comes(struct snapshot_model *model, struct snapshot_life *life, u64 time, int cpu)
{
	struct snapshot_stretch begun = running;
	const bool waited = is_like(life, &waiting) || (!model->has_wakings && !life->born &&
							!is_like(life, &runnable));

	begun.cpu = cpu;
	begun.last_cpu = cpu;
	if (waited && life->woken_early) {
		life->pending.waiting = 0;
		life->pending.runnable = 1;
	}
	change(model, life, time, waited && !life->woken_early ? &waiting : &runnable, &begun);
	life->woken_early = false;
}

void snapshot_switches__switch(struct snapshot_switches *switches, u64 time, int cpu,
			       struct snapshot_life *prev, u64 state, u32 own,
			       struct snapshot_life *next)
{
	struct snapshot_cpu *where = snapshot_switches__cpu(switches, cpu);
	const struct snapshot_turn turn = { time, next }, *last;
	struct snapshot_model *model = switches->model;

	model->has_switches = true;
	if (where) {
		last = last_turn(where);
		switches->nr++;
		switches->nr_unexpected += last && last->life && last->life != prev;
		snapshot_model__add(model, &where->turns, &turn, sizeof(turn));
		model->all_switches |= !prev;
	}
	if (prev)
		leaves(model, prev, time, cpu, state, own);
	if (next)
		comes(model, next, time, cpu);
}

void snapshot_switches__wake(struct snapshot_switches *switches, u64 time,
			     struct snapshot_life *life, u32 waker)
{
	struct snapshot_stretch ended = waiting, begun = runnable;

	/* With a hole in between it may have gone to sleep, but nothing says so. */
	life->woken_early = is_like(life, &running);
	if (life->woken_early || is_like(life, &runnable))
		return;

	ended.waker = waker;
	begun.cpu = -1;
	begun.last_cpu = life->seen ? life->pending.last_cpu : -1;
	begun.own = life->pending.own;
	change(switches->model, life, time, life->born && !life->seen ? &runnable : &ended, &begun);
}

void snapshot_switches__record(struct snapshot_switches *switches, u64 time, int cpu,
			       struct snapshot_life *life, u16 misc)
{
	switches->model->has_switches = true;
	if (misc & PERF_RECORD_MISC_SWITCH_OUT)
		leaves(switches->model, life, time, cpu,
		       !(misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT), 0);
	else
		comes(switches->model, life, time, cpu);
}

static void add_hole(struct snapshot_model *model, u64 from, u64 to)
{
	const struct snapshot_hole hole = { to, from };

	if (from < to)
		snapshot_model__add(model, &model->holes, &hole, sizeof(hole));
}

void snapshot_switches__lost(struct snapshot_switches *switches, u64 time, int cpu)
{
	const struct snapshot_cpu *where = snapshot_switches__cpu(switches, cpu);
	const struct snapshot_turn *last = where ? last_turn(where) : NULL;

	if (time != (u64)-1)
		add_hole(switches->model, last ? last->time : 0, time);
}

/* A CPU's switches are whole from its first on, and from when all of its rings are. */
static u64 whole_since(const struct snapshot_model *model)
{
	const struct snapshot_info *info = &model->input.info;
	u64 since = info->nr_spans ? 0 : model->first;

	for (unsigned int i = 0; i < info->nr_spans; i++) {
		const struct snapshot_cpu *cpu = snapshot_id_map__find(&model->cpus,
								       info->spans[i].cpu);
		u64 own = info->spans[i].since;

		if (cpu && cpu->turns.len)
			own = min(own, ((const struct snapshot_turn *)cpu->turns.buf)->time);
		since = max(since, own);
	}
	return since;
}

static int by_start(const void *a, const void *b)
{
	const struct snapshot_hole *x = a, *y = b;

	return x->from < y->from ? -1 : x->from > y->from;
}

static void list_holes(struct snapshot_model *model)
{
	const struct snapshot_info *info = &model->input.info;
	struct snapshot_hole *hole, *last;

	add_hole(model, 0, whole_since(model));
	for (unsigned int i = 0; i < info->nr_losses; i++) {
		const struct snapshot_loss *loss = &info->losses[i];

		if (loss->kind == SNAPSHOT_LOSS_SWITCHES || loss->kind == SNAPSHOT_LOSS_PAUSE ||
		    loss->kind == SNAPSHOT_LOSS_GAP)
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

void snapshot_switches__finish(struct snapshot_switches *switches)
{
	struct snapshot_model *model = switches->model;
	struct snapshot_life *life;

	/* A file with the switches of some threads only has each of them come from nowhere. */
	model->all_switches |= switches->nr > 20 && switches->nr_unexpected < switches->nr / 20;
	list_holes(model);

	list_for_each_entry(life, &model->lives, node) {
		life->pending.to = model->end;
		life->pending.open = true;
		if (life->seen && !life->exited && (model->all_switches || !switches->nr))
			snapshot_model__add(model, &life->switched, &life->pending,
					    sizeof(life->pending));
	}
}
