// SPDX-License-Identifier: GPL-2.0
/* --snapshot-on EVENT */
#include <linux/compiler.h>

#include "snapshot/trigger/kind.h"

/* Whatever no other kind knows may be an event. */
static int parse(struct snapshot_trigger *trigger, const char *time __maybe_unused)
{
	trigger->incident = SNAPSHOT_INCIDENT_EVENT;
	return 0;
}

static int add_events(struct snapshot_trigger *trigger, struct evlist *evlist)
{
	return snapshot_trigger__add_point(trigger, evlist, /*ends=*/false);
}

const struct snapshot_trigger_ops snapshot_trigger_event = {
	.parse		= parse,
	.add_events	= add_events,
	.take_filter	= snapshot_trigger__filter_probe,
};
