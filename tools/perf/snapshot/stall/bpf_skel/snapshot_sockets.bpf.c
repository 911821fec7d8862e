// SPDX-License-Identifier: GPL-2.0
/*
 * Which socket a packet wakes a thread for. A packet is noted as it comes to a socket, and is
 * written out if the next waking on that CPU is of a thread that no packet has woken for a while.
 * So a thread has a hundred samples a second at most, and one for each long wait that a packet
 * ends.
 */
#include "vmlinux.h"
#include <bpf/bpf_helpers.h>

#include "../../file/socket.h"
#include "../../file/wait.h"
#include "../socket-waking.h"

static __always_inline int note(__u64 socket)
{
	__u32 zero = 0;
	__u64 *slot = bpf_map_lookup_elem(&noted, &zero);

	if (slot)
		*slot = socket;
	return 0;
}

SEC("raw_tp/tcp_probe")
int on_segment(__u64 *args)
{
	return note(args[0]);
}

/* This has the end of a connect(). */
SEC("raw_tp/inet_sock_set_state")
int on_state(__u64 *args)
{
	return note(args[0]);
}

/* UDP has no tracepoint of its own, and sk_data_ready would cost every Unix socket a percent. */
SEC("?fentry/__udp_enqueue_schedule_skb")
int on_datagram(__u64 *args)
{
	return note(args[0]);
}

SEC("raw_tp/sched_waking")
int on_waking(__u64 *args)
{
	return report_socket(args);
}

char LICENSE[] SEC("license") = "GPL";
