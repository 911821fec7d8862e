// SPDX-License-Identifier: GPL-2.0
/* What ran. The first event that applies is perf record's default if there is no -e. */
#include "snapshot/stall/source.h"

static const struct snapshot_source_event events[] = {
	{
		.name = "cpu-clock/freq=99/", .role = SNAPSHOT_ROLE_CLOCK,
		.needs = SNAPSHOT_CAN_UNWIND, .unless = SNAPSHOT_SPILLS,
		.ring_size = SNAPSHOT_STACKS_RING, .gives = "what ran",
	}, {
		/* This is well over a second, and the spill comes for it three times in that. */
		.name = "cpu-clock/freq=99/", .role = SNAPSHOT_ROLE_CLOCK,
		.needs = SNAPSHOT_CAN_UNWIND | SNAPSHOT_SPILLS, .ring_size = 4 << 20,
		.gives = "what ran",
	}, {
		.name = "cpu-clock/freq=99/", .role = SNAPSHOT_ROLE_CLOCK,
		.unless = SNAPSHOT_CAN_UNWIND, .ring_size = 512 << 10, .gives = "what ran",
	}, {
		/* Without the copies of stacks, this reaches ten times as far back. */
		.name = "cpu-clock/freq=99,name=tick/", .role = SNAPSHOT_ROLE_TICKS,
		.needs = SNAPSHOT_CAN_UNWIND, .unless = SNAPSHOT_SPILLS,
		.ring_size = 1 << 20, .gives = "what had run",
	},
	{ }
};

const struct snapshot_source snapshot_source_clock = { .events = events };
