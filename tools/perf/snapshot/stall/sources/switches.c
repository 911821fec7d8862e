// SPDX-License-Identifier: GPL-2.0
/* Every context switch and waking: the short waits, and who had each CPU. */
#include "snapshot/stall/source.h"

#define RING_SIZE	(2 << 20)

static const struct snapshot_source_event events[] = {
	{
		.name = "sched:sched_switch", .role = SNAPSHOT_ROLE_TRACEPOINT,
		.needs = SNAPSHOT_CAN_NAME, .unless = SNAPSHOT_CAN_PACK,
		.ring_size = RING_SIZE, .gives = "each switch",
	}, {
		.name = "sched:sched_waking", .role = SNAPSHOT_ROLE_TRACEPOINT,
		.needs = SNAPSHOT_CAN_NAME, .unless = SNAPSHOT_CAN_PACK, .gives = "each waker",
	}, {
		.name = "sched_wait/event=3,name=switches/", .role = SNAPSHOT_ROLE_TRACEPOINT,
		.needs = SNAPSHOT_CAN_PACK, .ring_size = RING_SIZE, .gives = "each switch",
	},
	{ }
};

const struct snapshot_source snapshot_source_switches = {
	.events			= events,
	/* About 12,000 switches, or 26,000 packed ones. More would cost more than all the rest. */
	.bytes_per_second	= 2500 * 1000,
	.beside_filter		= true,
	.loss			= SNAPSHOT_LOSS_SWITCHES,
};
