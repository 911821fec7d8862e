// SPDX-License-Identifier: GPL-2.0
/* --snapshot-on exit */
#include "util/debug.h"
#include "util/event.h"
#include "util/util.h"
#include "snapshot/base/confined.h"
#include "snapshot/trigger/kind.h"

static int parse(struct snapshot_trigger *trigger, const char *time)
{
	return snapshot_trigger__parse_word(trigger, time, "exit", SNAPSHOT_INCIDENT_EXIT);
}

/* The scheduler's tracepoint has no status, and comes when the stack is gone. */
static int add_events(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	static const char *const status[] = { "error_code" };
	const struct snapshot_trigger_event event = {
		/* Only the low byte becomes the exit status. */
		.name = "syscalls:sys_enter_exit_group", .filter = "error_code & 255",
		.fields = status, .nr_fields = 1,
	};

	if (!snapshot_may_trace_all() || snapshot_trigger__add_events(trigger, evlist, &event))
		pr_warning("--snapshot-on exit: without access to the syscalls:sys_enter_exit_group tracepoint (%s), only the end of the workload or of a -p target is seen, not that of their children\n",
			   snapshot_tracing_remedy());
	return 0;
}

const struct snapshot_trigger_ops snapshot_trigger_exit = {
	.parse		= parse,
	.add_events	= add_events,
	.fatal		= true,
};
