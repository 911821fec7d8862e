// SPDX-License-Identifier: GPL-2.0
/* --snapshot-on crash */
#include <signal.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/util.h"
#include "snapshot/base/confined.h"
#include "snapshot/trigger/kind.h"

static int parse(struct snapshot_trigger *trigger, const char *time)
{
	return snapshot_trigger__parse_word(trigger, time, "crash", SNAPSHOT_INCIDENT_CRASH);
}

/*
 * A fault or an abort is fatal if it is delivered with no handler. That happens
 * in the dying thread, before its core is dumped, so it follows the target.
 */
static int add_events(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	static const char *const signal[] = { "sig" };
	char filter[160];
	const struct snapshot_trigger_event event = {
		.name = "signal:signal_deliver", .filter = filter, .fields = signal, .nr_fields = 1,
	};

	scnprintf(filter, sizeof(filter),
		  "sa_handler == 0 && (sig == %d || sig == %d || sig == %d || sig == %d || sig == %d || sig == %d || sig == %d)",
		  SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS);
	if (!snapshot_may_trace_all() || snapshot_trigger__add_events(trigger, evlist, &event))
		pr_warning("--snapshot-on crash: without access to the signal:signal_deliver tracepoint (%s), only the end of the workload or of a -p target is seen, not a crash of their children\n",
			   snapshot_tracing_remedy());
	return 0;
}

const struct snapshot_trigger_ops snapshot_trigger_crash = {
	.parse		= parse,
	.add_events	= add_events,
	.fatal		= true,
};
