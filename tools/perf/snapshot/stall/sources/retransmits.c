// SPDX-License-Identifier: GPL-2.0
/* What TCP had to send again. */
#include "snapshot/stall/source.h"

static const struct snapshot_source_event events[] = {
	{
		.name = "tcp:tcp_retransmit_skb", .role = SNAPSHOT_ROLE_TRACEPOINT,
		.needs = SNAPSHOT_CAN_TRACE, .ring_size = 128 << 10, .gives = "what was sent again",
	},
	{ }
};

const struct snapshot_source snapshot_source_retransmits = {
	.name	= "retransmits",
	.events	= events,
};
