// SPDX-License-Identifier: GPL-2.0
/* --snapshot-on BEGIN..END>TIME, and FILE:FUNCTION>TIME */
#include <errno.h>
#include <string.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/sample.h"
#include "snapshot/base/units.h"
#include "snapshot/trigger/function.h"
#include "snapshot/trigger/kind.h"

/* The trigger thread looks at least this often, and would do little else below it. */
#define THRESHOLD_MIN	NSEC_PER_MSEC

static int parse(struct snapshot_trigger *trigger, const char *time)
{
	if (!time && !trigger->end)
		return -ENOENT;

	if (!time)
		return snapshot_trigger__refuse(trigger,
						"the time is missing; add '>50ms', in quotes for the shell");
	if (!trigger->end && !snapshot_uprobe__names_function(trigger->begin))
		return snapshot_trigger__refuse(trigger,
						"only FILE:FUNCTION has an end of its own; give BEGIN..END>TIME");
	if (snapshot_parse_time("--snapshot-on", time, &trigger->threshold))
		return -EINVAL;
	if (trigger->threshold < THRESHOLD_MIN)
		return snapshot_trigger__refuse(trigger, "the time must be at least 1ms");

	trigger->heartbeat = trigger->end && !strcmp(trigger->begin, trigger->end);
	return 0;
}

static int add_timed_function(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	char entry[SNAPSHOT_UPROBE_NAME], exits[SNAPSHOT_UPROBE_NAME] = "";
	int err;

	trigger->timing = zalloc(sizeof(*trigger->timing));
	if (!trigger->timing)
		return -ENOMEM;

	err = snapshot_function__probe(trigger->begin, trigger->timing, entry, exits);
	if (!err && *exits)
		err = snapshot_trigger__add_events(trigger, evlist, exits, true, true);
	return err ?: snapshot_trigger__add_events(trigger, evlist, entry, false, true);
}

static int add_events(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	int err = 0;

	if (!trigger->end)
		return add_timed_function(trigger, evlist);

	if (!trigger->heartbeat)
		err = snapshot_trigger__add_part(trigger, evlist, trigger->end, /*ends=*/true);
	return err ?: snapshot_trigger__add_part(trigger, evlist, trigger->begin, /*ends=*/false);
}

/* Each CPU has an idle task, and all are called 0. */
static long thread_key(const struct perf_sample *sample)
{
	return sample->tid ? (long)sample->tid : -1 - (long)sample->cpu;
}

const struct snapshot_trigger_ops snapshot_trigger_duration = {
	.parse		= parse,
	.add_events	= add_events,
	.key		= thread_key,
};
