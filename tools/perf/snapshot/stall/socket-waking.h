/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a waking does about the packet that snapshot_sockets.bpf.c has noted. To call a program
 * costs more than all of this, so the wait filter's does it too, where that is in BPF.
 */
#ifndef __PERF_SNAPSHOT_STALL_SOCKET_WAKING_H
#define __PERF_SNAPSHOT_STALL_SOCKET_WAKING_H

#include <bpf/bpf_endian.h>

#define THIS_CPU	0xffffffffULL
#define NR_SLOTS	4096

#define FAMILY_INET	2
#define FAMILY_INET6	10

/* Every socket has begun with these since Linux 3.8, so they need no BTF. */
struct socket_start {
	__u32 address, local_address, hash;
	__u16 port, local_port, family;
};

struct last_waking {
	__u64 task, time;
};

/* The socket that has just had a packet, or 0. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u64));
	__uint(max_entries, 1);
} noted SEC(".maps");

/* By a hash of the task. Two that share a slot only get more samples. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct last_waking));
	__uint(max_entries, NR_SLOTS);
} wakings SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} sockets SEC(".maps");

/* Where a socket has its peer's IPv6 address, or 0 if that is not known. */
__u32 address6_offset;

static __always_inline bool is_due(__u64 task)
{
	__u32 index = (task * 0x61c8864680b583ebULL >> 32) % NR_SLOTS;
	struct last_waking *last = bpf_map_lookup_elem(&wakings, &index);
	const __u64 now = bpf_ktime_get_ns();
	bool due;

	if (!last)
		return false;

	due = last->task != task || now - last->time >= SNAPSHOT_WAIT_NS;
	*last = (struct last_waking){ task, now };
	return due;
}

static __always_inline int report_socket(__u64 *args)
{
	struct snapshot_socket socket;
	struct socket_start start;
	__u64 *slot, address;
	__u32 zero = 0;

	slot = bpf_map_lookup_elem(&noted, &zero);
	if (!slot || !*slot)
		return 0;

	address = *slot;
	*slot = 0;
	if (!is_due(args[0]))
		return 0;

	socket = (struct snapshot_socket){ };
	bpf_probe_read_kernel(&start, sizeof(start), (void *)address);
	if (start.family == FAMILY_INET) {
		__builtin_memset(socket.address + 10, 0xff, 2);
		__builtin_memcpy(socket.address + 12, &start.address, sizeof(start.address));
	} else if (start.family != FAMILY_INET6) {
		return 0;
	} else if (address6_offset) {
		bpf_probe_read_kernel(socket.address, sizeof(socket.address),
				      (void *)address + address6_offset);
	}

	socket.port = bpf_ntohs(start.port);
	socket.local_port = start.local_port;
	bpf_perf_event_output(args, &sockets, THIS_CPU, &socket, sizeof(socket));
	return 0;
}

#endif /* __PERF_SNAPSHOT_STALL_SOCKET_WAKING_H */
