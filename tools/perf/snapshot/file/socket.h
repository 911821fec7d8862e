/* SPDX-License-Identifier: GPL-2.0 */
/* An Internet socket, as files have it. A BPF program includes this too. */
#ifndef __PERF_SNAPSHOT_FILE_SOCKET_H
#define __PERF_SNAPSHOT_FILE_SOCKET_H

#ifndef __bpf__
#include <linux/types.h>
#endif

/* Its samples come just as a packet wakes a thread, and have the socket as their raw data. */
#define SNAPSHOT_SOCKET_EVENT	"socket"

struct snapshot_socket {
	__u8 address[16];	/* the peer's, with IPv4 mapped into IPv6; or zeroes */
	__u16 port;		/* the peer's, or 0 if it is not connected */
	__u16 local_port;
	__u32 unused;
};

#endif /* __PERF_SNAPSHOT_FILE_SOCKET_H */
