// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshot sets: hold trace units still while a set is frozen.
 *
 * An AUX area has no head that software could latch, so it cannot be copied
 * while the unit runs. It is its own window instead, until the re-arm. An area
 * of two halves does better; see aux_halves.c.
 */

#include <linux/perf_event.h>
#include <linux/rculist.h>

#include "internal.h"
#include "snapshot_set.h"

/**
 * DOC: Holding a trace unit
 *
 * While an event is held perf_aux_output_begin() refuses it, so nothing can
 * start its unit, and it is scheduled in stopped. Its state does not change:
 * enabling, disabling and inheriting work as ever, and take effect when the hold
 * ends. That leaves the units that are running when a hold starts, and those
 * that are scheduled in stopped when it ends. One IPI mends either: it stops
 * the unit, and starts it again if it may.
 *
 * ::
 *
 *   snapshot_aux_sync()             event_sched_in()
 *
 *   STORE $held                     STORE event->state = ACTIVE
 *   smp_mb()             (I)        smp_mb()             (J)
 *   LOAD event->state               LOAD $held
 *   if ACTIVE, send the IPI         start, or not
 *
 * I pairs with J: at least one side sees the other's store. If it is the left,
 * its IPI arrives after the event is scheduled in. $held is snapshot_set::aux_freeze
 * together with the event being a member.
 */

/* @event is not inherited. Returns false if it is to be held, or has no area. */
static bool swaps(struct perf_event *event, u64 freeze, bool *adopted)
{
	struct perf_buffer *rb;

	guard(rcu)();
	rb = rcu_dereference_raw(event->rb);
	if (!rb || !rb_aux_split(rb) || !refcount_read(&rb->aux_mmap_count) ||
	    !aux_halves_swap(rb, freeze))
		return false;

	*adopted &= aux_halves_adopted(rb);
	return true;
}

/* Returns whether a set holds @event. Clears @adopted if one has a swap waiting for it. */
static bool is_held(struct perf_event *event, bool *adopted)
{
	struct snapshot_member *member;
	bool held = false;

	event = event->parent ?: event;

	smp_mb(); /* J, matches I */

	guard(rcu)();
	hlist_for_each_entry_rcu(member, &event->snapshot_members, event_node) {
		u64 freeze = atomic64_read(&member->set->aux_freeze);

		if (member->type == PERF_SNAPSHOT_AUX && READ_ONCE(member->event) && freeze)
			held |= !swaps(event, freeze, adopted);
	}

	return held;
}

bool __perf_snapshot_aux_held(struct perf_event *event)
{
	bool adopted = true;

	return is_held(event, &adopted);
}

/* Whether a freeze needs @event's unit to stop, be it only to start again. */
bool perf_snapshot_aux_frozen(struct perf_event *event)
{
	bool adopted = true;

	return is_held(event, &adopted) || !adopted;
}

bool __perf_snapshot_aux_add(struct perf_event *event)
{
	if (!has_aux(event) || hlist_empty(&(event->parent ?: event)->snapshot_members))
		return false;

	/* The hold that made the first attempt fail may have ended since. */
	return !event->pmu->add(event, __perf_snapshot_aux_held(event) ? 0 : PERF_EF_START);
}

int snapshot_aux_check(struct perf_event *event)
{
	struct perf_buffer *rb;
	bool mapped;

	/* As for perf_mmap(), this keeps an event that is not yet revoked its PMU. */
	scoped_guard(mutex, &event->mmap_mutex) {
		if (event->state <= PERF_EVENT_STATE_REVOKED)
			return -ENODEV;
		if (!has_aux(event) || !(event->pmu->capabilities & PERF_PMU_CAP_AUX_HOLD))
			return -EOPNOTSUPP;
	}

	rb = ring_buffer_get(event);
	if (!rb)
		return -ENXIO;

	mapped = refcount_read(&rb->aux_mmap_count);
	ring_buffer_put(rb);
	return mapped ? 0 : -ENXIO;
}

/* Whether @event is held may have changed. */
void snapshot_aux_sync(struct perf_event *event)
{
	smp_mb(); /* I, matches J */
	perf_event_restart_family(event);
}

/* The trigger's own CPU matters most, and need not wait for the worker. */
void snapshot_aux_stop_local(struct snapshot_set *set)
{
	if (atomic64_read(&set->aux_freeze) && !list_empty(&set->aux))
		perf_event_restart_frozen();
}

void snapshot_aux_stop(struct snapshot_set *set)
{
	struct snapshot_member *member;

	lockdep_assert_held(&set->mutex);

	set->aux_time = 0;
	if (!atomic64_read(&set->aux_freeze))
		return;

	list_for_each_entry(member, &set->aux, set_node) {
		if (perf_snapshot_aux_frozen(member->event))
			snapshot_aux_sync(member->event);
		set->aux_time = member->event->clock();
	}
}

static bool has_swapped(struct perf_event *event, u64 freeze)
{
	struct perf_buffer *rb;

	guard(rcu)();
	rb = rcu_dereference_raw(event->rb);
	return rb && rb_aux_split(rb) && aux_halves_swapped(rb, freeze);
}

void snapshot_aux_restart(struct snapshot_set *set)
{
	const u64 freeze = atomic64_xchg(&set->aux_freeze, 0);
	struct snapshot_member *member;

	lockdep_assert_held(&set->mutex);

	/* A unit that this freeze has only ever swapped is spared a second gap. */
	list_for_each_entry(member, &set->aux, set_node) {
		if (freeze && !has_swapped(member->event, freeze))
			snapshot_aux_sync(member->event);
	}
}
