// SPDX-License-Identifier: GPL-2.0
/*
 * --snapshot-on oom
 *
 * The tracepoint is hit by the task that found no memory, and names the victim. Either
 * may be the one that is recorded, so there is an event for each.
 */
#include <errno.h>

#include "util/evsel.h"
#include "snapshot/trigger/kind.h"

static int parse(struct snapshot_trigger *trigger, const char *time)
{
	return snapshot_trigger__parse_word(trigger, time, "oom", SNAPSHOT_INCIDENT_OOM);
}

static int add_events(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	static const char *const victim[] = { "pid" };
	struct snapshot_trigger_event event = {
		.name = "oom:mark_victim",
		.otherwise = "this needs oom:mark_victim; run as root, with tracefs mounted",
		.fields = victim,
		.nr_fields = 1,
	};
	int err = snapshot_trigger__need_host_pids(trigger) ?:
		  snapshot_trigger__add_events(trigger, evlist, &event);

	event.anywhere = true;
	return err ?: snapshot_trigger__add_events(trigger, evlist, &event);
}

/* --filter reaches only the last of the two events, so the other needs a copy. */
static int take_filter(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	struct evsel *last = snapshot_trigger__last_event(trigger, evlist);

	return last->filter && evsel__append_tp_filter(evsel__prev(last), last->filter) ? -ENOMEM :
											  0;
}

const struct snapshot_trigger_ops snapshot_trigger_oom = {
	.parse		= parse,
	.add_events	= add_events,
	.take_filter	= take_filter,
	.fatal		= true,
};
