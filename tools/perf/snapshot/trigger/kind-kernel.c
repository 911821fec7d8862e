// SPDX-License-Identifier: GPL-2.0
/* --snapshot-on kernel */
#include <errno.h>
#include <stdlib.h>
#include "util/debug.h"

#include "snapshot/base/confined.h"
#include "snapshot/file/kernel-log.h"
#include "snapshot/trigger/kind.h"

static int parse(struct snapshot_trigger *trigger, const char *time)
{
	return snapshot_trigger__parse_word(trigger, time, "kernel", SNAPSHOT_INCIDENT_KERNEL);
}

/* The service has this trigger, and is to start also where tracepoints are denied. */
static int add_events(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	static const char *const line[] = { SNAPSHOT_LOG_FIELD };
	char *filter = snapshot_trouble__filter(SNAPSHOT_TROUBLE_RCU_STALL);
	const struct snapshot_trigger_event event = {
		.name = SNAPSHOT_LOG_TRACEPOINT, .filter = filter, .fields = line, .nr_fields = 1,
		.anywhere = true,
	};

	if (!filter)
		return -ENOMEM;

	if (!snapshot_may_trace_all() || snapshot_trigger__add_events(trigger, evlist, &event))
		pr_warning("--snapshot-on kernel: this will not fire without access to the "
			   SNAPSHOT_LOG_TRACEPOINT " tracepoint; %s\n", snapshot_tracing_remedy());
	free(filter);
	return 0;
}

const struct snapshot_trigger_ops snapshot_trigger_kernel = {
	.parse		= parse,
	.add_events	= add_events,
};
