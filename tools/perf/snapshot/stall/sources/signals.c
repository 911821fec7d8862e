// SPDX-License-Identifier: GPL-2.0
/* Who stops whom. */
#include "snapshot/stall/source.h"

static const struct snapshot_source_event events[] = {
	{
		/* SIGCONT, and the four that stop a process. */
		.name = "signal:signal_generate", .filter = "sig >= 18 && sig <= 22",
		.role = SNAPSHOT_ROLE_TRACEPOINT, .needs = SNAPSHOT_CAN_NAME,
		.ring_size = 32 << 10, .gives = "who stops whom",
	},
	{ }
};

const struct snapshot_source snapshot_source_signals = { .events = events };
