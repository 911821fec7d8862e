// SPDX-License-Identifier: GPL-2.0
/* Who runs into the memory limit of a cgroup. */
#include "snapshot/events/thinning.h"
#include "snapshot/stall/source.h"

static const struct snapshot_source_event events[] = {
	{
		.name = SNAPSHOT_RECLAIM_EVENT, .period = SNAPSHOT_RECLAIM_PERIOD,
		.role = SNAPSHOT_ROLE_TRACEPOINT, .needs = SNAPSHOT_CAN_TRACE,
		.ring_size = 128 << 10, .gives = "who reached a memory limit",
	},
	{ }
};

/* A cgroup that thrashes has thousands of hits a second, so a few of them are enough. */
const struct snapshot_source snapshot_source_reclaim = {
	.name	= "reclaim",
	.events	= events,
};
