// SPDX-License-Identifier: GPL-2.0
/*
 * A trigger's own sample is of whoever has reported the trouble, and does not outlast a panic. The
 * guilty stack may come later, from another CPU that was sent an NMI.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include "util/evlist.h"
#include "util/evsel.h"

#include "snapshot/base/confined.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/events/plan.h"
#include "snapshot/file/kernel-log.h"
#include "snapshot/trigger/kernel-log.h"
#include "snapshot/trigger/trigger.h"

/* A few reports, each with some copies of stacks and some hundred frames. */
#define RING_SIZE	(256 << 10)

static int add(struct evlist *evlist, const char *name, const char *filter,
	       enum snapshot_role role, unsigned int *group, struct snapshot_plan *plan)
{
	struct snapshot_evsel_info *info;
	struct evsel *evsel;

	if (!snapshot_evlist__try_add(evlist, SNAPSHOT_LOG_TRACEPOINT))
		return 0;

	evsel = evlist__last(evlist);
	free(evsel->name);
	evsel->name = strdup(name);
	info = snapshot_evsel_info__findnew(evsel);
	if (!evsel->name || !info || !filter || evsel__set_filter(evsel, filter))
		return -ENOMEM;

	*group = *group ?: snapshot_plan__add_group(plan, RING_SIZE);
	*info = (struct snapshot_evsel_info){
		.group = *group, .role = role, .all_cpus = true, .anywhere = true,
	};
	return 0;
}

int snapshot_kernel_log__add(const struct snapshot_options *options, bool persistent,
			     struct snapshot_plan *plan)
{
	const struct snapshot_trigger *trigger;
	unsigned int group = 0;
	bool needed = persistent;
	char *filter;
	int err;

	list_for_each_entry(trigger, &options->triggers, node)
		needed |= trigger->incident == SNAPSHOT_INCIDENT_KERNEL && !options->owner.pid;
	if (!needed || !snapshot_may_trace_all())
		return 0;

	filter = snapshot_trouble__filter(SNAPSHOT_TROUBLE_BACKTRACE);
	err = add(options->trigger_events, SNAPSHOT_TROUBLE_EVENT, filter, SNAPSHOT_ROLE_TROUBLES,
		  &group, plan) ?:
	      add(options->trigger_events, SNAPSHOT_FRAME_EVENT,
		  SNAPSHOT_LOG_FIELD " ~ \"" SNAPSHOT_FRAME_PATTERN "\"",
		  SNAPSHOT_ROLE_TRACEPOINT, &group, plan);
	free(filter);
	return err;
}
