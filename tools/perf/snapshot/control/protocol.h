/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recorder listens on DIR/PID, a SOCK_SEQPACKET socket. A client sends one request
 * and gets one reply, and the reply to a dump carries the file's descriptor. No request
 * says where to write. Both ends are on one machine, in its byte order. These structs are
 * released, and must not change.
 */
#ifndef __PERF_SNAPSHOT_CONTROL_PROTOCOL_H
#define __PERF_SNAPSHOT_CONTROL_PROTOCOL_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

#include "snapshot/control/trigger-spec.h"

#define SNAPSHOT_PROTOCOL	0x70736e31	/* "psn1" */

enum snapshot_request_type {
	SNAPSHOT_REQUEST_STATUS = 1,
	SNAPSHOT_REQUEST_DUMP,
	SNAPSHOT_REQUEST_RESIZE,
	SNAPSHOT_REQUEST_HISTORY,	/* the text is its directory */
	SNAPSHOT_REQUEST_CHUNK,	/* of what the history lacks so far. The text is its name. */
	SNAPSHOT_REQUEST_ADD,	/* a trigger. The text has any warnings. */
	SNAPSHOT_REQUEST_REMOVE,
};

/* What a client sends. */
struct snapshot_request {
	u32 protocol;	/* SNAPSHOT_PROTOCOL */
	u32 type;	/* an enum snapshot_request_type */
	u64 size;	/* for a resize */
};

/* Follows a request to add or to remove, in the same message. */
struct snapshot_trigger_request {
	struct snapshot_trigger_spec spec;
	char dir[PATH_MAX];	/* that its paths are relative to, or empty */
	u64 exact;		/* an empty filter does not stand for any */
};

/* What a client gets back. */
struct snapshot_reply {
	u32 protocol;		/* SNAPSHOT_PROTOCOL */
	s32 err;		/* 0, or an errno that text explains */

	u64 memory;		/* that the recorder takes. From here to @events, for a status. */
	u64 ring_size;		/* of its largest default ring */
	u64 nr_rings;		/* how many default rings it has */
	u64 held_ns;		/* how far back every ring reaches */
	u64 nr_snapshots;	/* how many snapshots it has written */
	char events[1024];	/* the events' names, one on each line */

	char text[4096];	/* the absolute path of a dump, or of a status's output */
};

/*
 * How one trigger is doing. The answer to a STATUS comes with a file of these, unless the recorder
 * has no trigger or is older than that.
 */
struct snapshot_trigger_status {
	u64 size;		/* of this struct, which may grow */
	u64 hits;		/* its events, or the durations that it has timed */
	u64 fired;		/* how many snapshots it has taken */
	u64 threshold_ns;	/* 0 unless it is a duration */
	u64 longest_ns;		/* of the durations that have ended */
	u64 refused;		/* the keys that there was no room for */
	char problem[128];	/* why it is off, wholly or in part; or empty */
	struct snapshot_trigger_spec spec;	/* as it was typed. Older ones lack the filter. */
};

/* Read the one @at that offset of such a file, and move on. Returns false at the end. */
bool snapshot_trigger_status__read(struct snapshot_trigger_status *status, int fd, off_t *at);

bool snapshot_request__valid(const void *data, size_t size);

/* Make this process's socket. @path gets its name, or the last that was tried. */
int snapshot_socket__listen(char *path, size_t size);

/* -EAGAIN is from a recorder that has long been stopped. */
int snapshot_socket__connect(const char *path);

/* Read a reply once the socket is readable. Returns -ECONNRESET if the recorder has gone. */
int snapshot_socket__receive(int sock, struct snapshot_reply *reply, int *fd);

typedef int (*snapshot_socket_fn)(void *arg, pid_t pid, const char *path);

/* Give @fn the pid and the socket of each live recorder of this user or, for root, of any. */
int snapshot_sockets__for_each(snapshot_socket_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_CONTROL_PROTOCOL_H */
