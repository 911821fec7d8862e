// SPDX-License-Identifier: GPL-2.0
/*
 * Deadlines: which duration a hit belongs to, and which task that is about.
 */

#include <linux/cgroup.h>
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/string.h>
#include <linux/trace_events.h>
#include <linux/unaligned.h>

#include "internal.h"
#include "deadline.h"
#include "snapshot_tracepoint.h"

#define FIELD_ARRAY	(PERF_DEADLINE_FIELD_BYTES | PERF_DEADLINE_FIELD_TEXT)
#define FIELD_DYNAMIC	(PERF_DEADLINE_FIELD_DATA_LOC | PERF_DEADLINE_FIELD_REL_LOC)

static bool is_valid(const struct perf_deadline_field *field)
{
	if (field->flags & ~(PERF_DEADLINE_FIELD_SIGNED | FIELD_ARRAY | FIELD_DYNAMIC))
		return false;

	if (field->flags & FIELD_DYNAMIC)
		return (field->flags & FIELD_ARRAY) && field->size == sizeof(u32);

	return (field->flags & FIELD_ARRAY) ||
	       (is_power_of_2(field->size) && field->size <= sizeof(u64));
}

int deadline_check_key(const struct deadline *dl, const struct perf_deadline_bind *bind)
{
	const u32 pairing = dl->attr.pairing;
	const bool keyless = pairing == PERF_DEADLINE_THREAD;

	if (bind->nr_fields > PERF_DEADLINE_MAX_FIELDS || bind->skip_offset > U16_MAX ||
	    !bind->nr_fields != keyless)
		return -EINVAL;

	if (pairing == PERF_DEADLINE_WAITER &&
	    (bind->nr_fields != 1 || (bind->key[0].flags & FIELD_ARRAY)))
		return -EINVAL;

	for (u32 i = 0; i < bind->nr_fields; i++) {
		if (!is_valid(&bind->key[i]))
			return -EINVAL;
	}
	return 0;
}

/* A payload may be shorter than its fields say. What it lacks is 0, or empty. */
static u64 read_number(const struct deadline_hit *hit, u32 offset, u32 size)
{
	const void *at = hit->raw + offset;

	if (offset + size > hit->raw_size)
		return 0;

	switch (size) {
	case sizeof(u8):
		return *(const u8 *)at;
	case sizeof(u16):
		return get_unaligned((const u16 *)at);
	case sizeof(u32):
		return get_unaligned((const u32 *)at);
	default:
		return get_unaligned((const u64 *)at);
	}
}

/* For one @hash, no two values give the same result. */
static __always_inline u64 mix(u64 hash, u64 value)
{
	return (hash ^ hash >> 32 ^ value) * GOLDEN_RATIO_64;
}

static u64 mix_field(u64 hash, const struct deadline_hit *hit,
		     const struct perf_deadline_field *field)
{
	u32 offset = field->offset, size = field->size;
	u64 value;

	if (!(field->flags & FIELD_ARRAY)) {
		value = read_number(hit, offset, size);
		if (field->flags & PERF_DEADLINE_FIELD_SIGNED)
			value = sign_extend64(value, size * BITS_PER_BYTE - 1);
		return mix(hash, value);
	}

	if (field->flags & FIELD_DYNAMIC) {
		value = read_number(hit, offset, size);
		offset = field->flags & PERF_DEADLINE_FIELD_REL_LOC ? offset + size : 0;
		offset += lower_16_bits(value);
		size = upper_16_bits(value);
	}
	if (offset + size > hit->raw_size)
		size = 0;
	if (size && (field->flags & PERF_DEADLINE_FIELD_TEXT))
		size = strnlen(hit->raw + offset, size);

	for (u32 i = 0; i < size; i++)
		hash = mix(hash, *(const u8 *)(hit->raw + offset + i));
	return mix(hash, size);
}

static bool is_creator(const struct deadline *dl, struct task_struct *task)
{
	return task_tgid(task) == dl->set->creator;
}

/* Returns those of @actions that are left to do. */
static u32 find_waiter(const struct deadline *dl, struct deadline_hit *hit,
		       const struct perf_deadline_field *field, u32 actions)
{
	struct task_struct *task;

	hit->tid = read_number(hit, field->offset, field->size);

	/* Every CPU's idle task is called 0, and would contend for that one key's lock. */
	if (!hit->tid)
		return 0;

	hit->key = mix(dl->seed, hit->tid);
	if (!(actions & PERF_DEADLINE_BEGIN))
		return actions;

	/* With preemption off, the task outlasts the hit. */
	guard(rcu)();
	task = find_task_by_pid_ns(hit->tid, &init_pid_ns);
	if (!task || is_creator(dl, task))
		return actions & ~PERF_DEADLINE_BEGIN;

	hit->waiter = task;
	hit->pid = task->tgid;
	hit->life = task->start_time;
	return actions;
}

static u32 find_key(const struct deadline *dl, struct deadline_hit *hit,
		    const struct perf_deadline_bind *bind)
{
	u32 actions = bind->actions;

	switch (dl->attr.pairing) {
	case PERF_DEADLINE_THREAD:
		/* Each CPU has an idle task, and all are called 0. */
		hit->life = deadline_life(current);
		hit->key = mix(mix(dl->seed, (unsigned long)current), hit->life);
		break;
	case PERF_DEADLINE_PROCESS_KEY:
		/* A thread that has been reaped may outlive its leader. */
		scoped_guard(rcu) {
			if (!pid_alive(current))
				return 0;
			hit->life = deadline_life(READ_ONCE(current->group_leader));
		}
		hit->key = mix(mix(dl->seed, hit->pid), hit->life);
		break;
	case PERF_DEADLINE_KEY:
		hit->key = dl->seed;
		break;
	default:
		return find_waiter(dl, hit, bind->key, actions);
	}

	for (u32 i = 0; i < bind->nr_fields; i++)
		hit->key = mix_field(hit->key, hit, &bind->key[i]);

	/* A recorder that is stopped or starved would use up the freeze on itself. */
	if (unlikely(is_creator(dl, current)) && in_task())
		actions &= ~PERF_DEADLINE_BEGIN;
	return actions;
}

/* Returns whether the hit is to make no sample. Preemption is off. */
bool __perf_deadline_hit(struct perf_event *event, const struct deadline_binding *binding,
			 const struct perf_raw_record *raw, struct pt_regs *regs)
{
	const struct perf_deadline_bind *bind = &binding->bind;
	struct deadline_hit hit = {
		.pid = current->tgid, .tid = current->pid, .id = binding->event->id,
		.regs = regs, .raw = raw->frag.data, .raw_size = raw->frag.size,
	};
	u32 actions = 0;

	/* A hit that is about another task comes to all of that one's events, on or off. */
	if (unlikely(bind->actions == PERF_DEADLINE_SCOPE ||
		     READ_ONCE(event->state) < PERF_EVENT_STATE_INACTIVE))
		return false;

	if (likely(!bind->skip_mask) ||
	    !(read_number(&hit, bind->skip_offset, sizeof(u32)) & bind->skip_mask))
		actions = find_key(binding->deadline, &hit, bind);
	if (actions & ~PERF_DEADLINE_SAMPLE)
		deadline_apply(binding->deadline, &hit, actions);

	if (bind->actions & PERF_DEADLINE_SAMPLE)
		return false;

	local64_inc(&event->count);
	return true;
}

/* Anyone's BPF program can keep a hit from all of a tracepoint's events, ours too. */
void perf_deadline_hit_dropped(struct trace_event_call *call)
{
	const struct deadline_binding *binding;
	struct perf_event *event;

	if (!static_branch_unlikely(&perf_snapshot_tracepoint_key))
		return;

	guard(preempt_notrace)();
	hlist_for_each_entry_rcu_notrace(event, this_cpu_ptr(call->perf_events), hlist_entry) {
		binding = rcu_dereference_sched((event->parent ?: event)->deadline);
		if (binding && (binding->bind.actions & (PERF_DEADLINE_END | PERF_DEADLINE_CANCEL)))
			deadline_miss(binding->deadline);
	}
}

static bool is_scope(const struct deadline *dl, const struct perf_event *event)
{
	const struct deadline_binding *binding = rcu_dereference(event->deadline);

	return binding && binding->deadline == dl && binding->bind.actions == PERF_DEADLINE_SCOPE;
}

static bool is_in_scope(const struct deadline *dl, struct task_struct *task,
			unsigned int *nr_walked)
{
	struct perf_event_context *ctx = READ_ONCE(task->perf_event_ctxp);
	struct perf_event *event;

#ifdef CONFIG_CGROUP_PERF
	struct deadline_binding *binding;

	list_for_each_entry_rcu(binding, &dl->cgroups, node) {
		++*nr_walked;
		if (cgroup_is_descendant(task_cgroup(task, perf_event_cgrp_id),
					 binding->cgroup->cgroup))
			return true;
	}
#endif
	if (!ctx)
		return false;

	list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
		++*nr_walked;
		if (is_scope(dl, event->parent ?: event))
			return true;
	}
	return false;
}

/* Whether a duration that is overdue still means something. Any context. */
bool deadline_can_be_late(const struct deadline *dl, pid_t pid, pid_t tid, u64 life,
			  unsigned int *nr_walked)
{
	const u32 pairing = dl->attr.pairing;
	struct task_struct *task;

	guard(rcu)();
	task = find_task_by_pid_ns(pairing == PERF_DEADLINE_PROCESS_KEY ? pid : tid, &init_pid_ns);
	if (READ_ONCE(dl->scoped) && !(task && is_in_scope(dl, task, nr_walked)))
		return false;

	if (pairing == PERF_DEADLINE_KEY || !tid)
		return true;
	if (!task)
		return false;

	/* A thread can wait in an exec, or on its way out. */
	if (pairing == PERF_DEADLINE_WAITER)
		return task->start_time == life && !READ_ONCE(task->exit_state);

	return deadline_life(task) == life && !(READ_ONCE(task->flags) & PF_EXITING);
}
