// SPDX-License-Identifier: GPL-2.0
/*
 * Snapshot sets: hold trace units still while a set is frozen.
 *
 * An AUX area has no head that software could latch, so it cannot be copied
 * while the unit runs. It is its own window instead, until the re-arm.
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
 * its IPI arrives after the event is scheduled in. $held is snapshot_set::aux_held
 * together with the event being a member.
 */

bool __perf_snapshot_aux_held(struct perf_event *event)
{
	struct snapshot_member *member;

	event = event->parent ?: event;

	smp_mb(); /* J, matches I */

	guard(rcu)();
	hlist_for_each_entry_rcu(member, &event->snapshot_members, event_node) {
		if (member->type == PERF_SNAPSHOT_AUX && READ_ONCE(member->event) &&
		    READ_ONCE(member->set->aux_held))
			return true;
	}

	return false;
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
		if (!has_aux(event))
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
	if (READ_ONCE(set->aux_held) && !list_empty(&set->aux))
		perf_event_stop_held();
}

void snapshot_aux_stop(struct snapshot_set *set)
{
	struct snapshot_member *member;

	lockdep_assert_held(&set->mutex);

	set->aux_time = 0;
	if (!set->aux_held)
		return;

	list_for_each_entry(member, &set->aux, set_node) {
		snapshot_aux_sync(member->event);
		set->aux_time = member->event->clock();
	}
}

void snapshot_aux_restart(struct snapshot_set *set)
{
	struct snapshot_member *member;

	lockdep_assert_held(&set->mutex);

	if (!set->aux_held)
		return;

	WRITE_ONCE(set->aux_held, false);
	list_for_each_entry(member, &set->aux, set_node)
		snapshot_aux_sync(member->event);
}
