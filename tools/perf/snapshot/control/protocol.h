/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CONTROL_PROTOCOL_H
#define __PERF_SNAPSHOT_CONTROL_PROTOCOL_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

/*
 * A recorder listens on DIR/PID, a SOCK_SEQPACKET socket. A client sends one
 * request and gets one reply; the reply to a dump carries the file's descriptor.
 * No request names a path. Both ends are on one machine, in its byte order.
 */
#define SNAPSHOT_PROTOCOL	0x70736e31	/* "psn1" */

enum snapshot_request_type {
	SNAPSHOT_REQUEST_STATUS = 1,
	SNAPSHOT_REQUEST_DUMP,
	SNAPSHOT_REQUEST_RESIZE,
};

struct snapshot_request {
	u32 protocol;
	u32 type;
	u64 size;	/* for a resize */
};

struct snapshot_reply {
	u32 protocol;
	s32 err;	/* 0, or an errno that text explains */

	/* A status: */
	u64 memory, ring_size, nr_rings;
	u64 held_ns;
	u64 nr_snapshots;
	char events[1024];

	char text[4096];	/* the absolute path of a dump, or of a status's output */
};

bool snapshot_request__valid(const void *data, size_t size);

int snapshot_socket__listen(char *path, size_t size);
int snapshot_socket__connect(const char *path);
int snapshot_socket__send(int sock, const struct snapshot_reply *reply, int fd);
int snapshot_socket__receive(int sock, struct snapshot_reply *reply, int *fd);

typedef int (*snapshot_socket_fn)(void *arg, pid_t pid, const char *path);
int snapshot_sockets__for_each(snapshot_socket_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_CONTROL_PROTOCOL_H */
