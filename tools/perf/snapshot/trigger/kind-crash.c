// SPDX-License-Identifier: GPL-2.0
/* --snapshot-on crash */
#include <errno.h>
#include <signal.h>
#include <strings.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/util.h"
#include "snapshot/trigger/kind.h"

static int parse(struct snapshot_trigger *trigger, const char *time)
{
	return time || trigger->end || strcasecmp(trigger->begin, "crash") ? -ENOENT : 0;
}

/*
 * A fault or an abort is fatal if it is delivered with no handler. That happens
 * in the dying thread, before its core is dumped, so it follows the target.
 */
static int add_events(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	char filter[160];

	if (!perf_event_paranoid_check(-1) ||
	    snapshot_trigger__add_events(trigger, evlist, "signal:signal_deliver", false, false)) {
		pr_warning("--snapshot-on crash: without access to the signal:signal_deliver tracepoint (run as root), only the end of the workload or of a -p target is seen, not a crash of their children\n");
		return 0;
	}

	scnprintf(filter, sizeof(filter),
		  "sa_handler == 0 && (sig == %d || sig == %d || sig == %d || sig == %d || sig == %d || sig == %d || sig == %d)",
		  SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS);
	return evsel__append_tp_filter(evlist__last(evlist), filter) ? -ENOMEM : 0;
}

const struct snapshot_trigger_ops snapshot_trigger_crash = {
	.parse		= parse,
	.add_events	= add_events,
	.fatal		= true,
};
