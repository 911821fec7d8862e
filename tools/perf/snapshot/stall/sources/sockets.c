// SPDX-License-Identifier: GPL-2.0
/* Which socket each long wait for a packet was on, and when TCP sent an ACK that it had put off. */
#include "snapshot/file/socket.h"
#include "snapshot/stall/sockets-bpf.h"

static const struct snapshot_source_event events[] = {
	{
		.name = "bpf-output/name=" SNAPSHOT_SOCKET_EVENT "/",
		.role = SNAPSHOT_ROLE_TRACEPOINT, .needs = SNAPSHOT_SEES_SOCKETS,
		.ring_size = 512 << 10, .gives = "the addresses of peers",
	}, {
		.name = "timer:timer_expire_entry", .function = "tcp_delack_timer",
		.role = SNAPSHOT_ROLE_TRACEPOINT, .needs = SNAPSHOT_CAN_TRACE,
		.gives = "of delayed ACKs",
	},
	{ }
};

const struct snapshot_source snapshot_source_sockets = {
	.name			= "sockets",
	.events			= events,
	/* About 12,000 wakings. */
	.bytes_per_second	= 1000 * 1000,
	.loss			= SNAPSHOT_LOSS_SOCKETS,
	.spilled_per_second	= SNAPSHOT_SPILLED_EVENTS,
#ifdef HAVE_BPF_SKEL
	.prepare		= snapshot_sockets__prepare,
	.connect		= snapshot_sockets__connect,
	.stop			= snapshot_sockets__stop,
#endif
};
