// SPDX-License-Identifier: GPL-2.0
/* --snapshot-on BEGIN..END>TIME, and FILE:FUNCTION>TIME */
#include <errno.h>
#include <string.h>
#include <linux/string.h>

#include "util/evsel.h"
#include "snapshot/trigger/kind.h"
#include "snapshot/trigger/traps.h"

/* An address or a descriptor means something only in its process. */
static bool is_in_process(const struct snapshot_point *point)
{
	return point->path || strstarts(point->name, "syscalls:") ||
	       strstarts(point->name, "raw_syscalls:") || strstarts(point->name, "probe_") ||
	       strstarts(point->name, "sdt_");
}

/* A key that is given once is that of both points. */
static int choose_key(struct snapshot_trigger *trigger)
{
	struct snapshot_point *begin = &trigger->points[0], *end = &trigger->points[1];
	struct snapshot_point *from = begin->nr_keys ? begin : end;
	struct snapshot_point *to = from == begin ? end : begin;

	if (!from->nr_keys)
		return 0;

	if (!to->nr_keys) {
		memcpy(to->keys, from->keys, sizeof(to->keys));
		to->nr_keys = from->nr_keys;
		to->strings = to->path && !to->strings ? from->strings : to->strings;
	}
	if (to->nr_keys != from->nr_keys)
		return snapshot_trigger__refuse(trigger,
						"give the keys of BEGIN and END the same number of fields");

	trigger->pairing = is_in_process(begin) && is_in_process(end) ? SNAPSHOT_PAIR_PROCESS_KEY :
									 SNAPSHOT_PAIR_KEY;
	return 0;
}

static int parse(struct snapshot_trigger *trigger, const char *time)
{
	if (!time && !trigger->end)
		return -ENOENT;

	if (!trigger->end && trigger->points[0].kind != SNAPSHOT_POINT_FUNCTION)
		return snapshot_trigger__refuse(trigger,
						"only FILE:FUNCTION has an end of its own; give BEGIN..END>TIME, or one of runnable>TIME, blocked>TIME and throttled>TIME");
	if (snapshot_trigger__parse_time(trigger, time))
		return -EINVAL;

	if (!trigger->end) {
		trigger->incident = SNAPSHOT_INCIDENT_CALL;
		trigger->pairing = SNAPSHOT_PAIR_FRAME;
		return 0;
	}
	if (choose_key(trigger))
		return -EINVAL;

	trigger->heartbeat = snapshot_point__equal(&trigger->points[0], &trigger->points[1]);
	trigger->incident = trigger->heartbeat ? SNAPSHOT_INCIDENT_HEARTBEAT :
						 SNAPSHOT_INCIDENT_INTERVAL;
	return 0;
}

static int add_events(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	int err = 0;

	if (trigger->pairing == SNAPSHOT_PAIR_FRAME)
		snapshot_traps__add_event(trigger, evlist);

	/* The BEGIN is added last, because --filter applies to the last event. */
	if (trigger->end && !trigger->heartbeat)
		err = snapshot_trigger__add_point(trigger, evlist, /*ends=*/true);
	return err ?: snapshot_trigger__add_point(trigger, evlist, /*ends=*/false);
}

static int take_filter(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	trigger->filtered = snapshot_trigger__last_event(trigger, evlist)->filter;
	return snapshot_trigger__filter_probe(trigger, evlist);
}

const struct snapshot_trigger_ops snapshot_trigger_duration = {
	.parse		= parse,
	.add_events	= add_events,
	.take_filter	= take_filter,
};
