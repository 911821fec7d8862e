// SPDX-License-Identifier: GPL-2.0
/* Taking a trigger's probes out of a file that is about to be overwritten. */
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "snapshot/events/anchor.h"
#include "snapshot/events/purpose.h"
#include "snapshot/trigger/lease.h"
#include "snapshot/record/recorder.h"

/* A probe leaves the processes with the last event of it. */
static void retire(struct snapshot_recorder *rec, const struct snapshot_trigger *trigger)
{
	struct evsel *evsel;
	int list;

	pr_warning("--snapshot-on '%s': its file has been opened for writing, so this trigger is off; start perf again to probe the new one\n",
		   trigger->text);
	snapshot_trigger_thread__retire(&rec->triggers, trigger);
	snapshot_anchors__close(&rec->events, trigger);
	snapshot_events__for_each(&rec->events, list, evsel) {
		if (snapshot_purpose(evsel)->trigger != trigger)
			continue;

		snapshot_hotplug__close(&rec->hotplug, evsel);
		perf_evsel__close(&evsel->core);
	}
}

void snapshot_recorder__yield_files(struct snapshot_recorder *rec)
{
	struct evsel *evsel;
	int list;

	if (!snapshot_leases__poll())
		return;

	snapshot_events__for_each(&rec->events, list, evsel) {
		if (snapshot_purpose(evsel)->trigger && evsel->core.fd &&
		    snapshot_leases__wanted(evsel__name(evsel)))
			retire(rec, snapshot_purpose(evsel)->trigger);
	}
	snapshot_leases__release(/*all=*/false);
}
