/* SPDX-License-Identifier: GPL-2.0 */
/* The commands' end of the recorders' sockets. They have one thread. */
#ifndef __PERF_SNAPSHOT_CONTROL_CLIENT_H
#define __PERF_SNAPSHOT_CONTROL_CLIENT_H

#include <subcmd/parse-options.h>

#include "snapshot/control/protocol.h"

/* A running recorder, and a connection that is good for one request. */
struct snapshot_peer {
	pid_t pid;	/* as the kernel vouches for it */
	uid_t uid;	/* the socket's owner, checked against the kernel's word */
	int sock;	/* the connection, or a negative errno */
};

/* The recorders that were found. */
struct snapshot_peers {
	struct snapshot_peer *list;	/* by pid */
	unsigned int nr;
};

/* Connect to each recorder that this user may ask. */
int snapshot_peers__find(struct snapshot_peers *peers);

void snapshot_peers__exit(struct snapshot_peers *peers);

/*
 * Send a request. A failure shows in snapshot_peer__hear(): the other end has hung up, perhaps
 * saying why.
 */
void snapshot_peer__ask(struct snapshot_peer *peer, enum snapshot_request_type type, u64 size);

/* Wait for the reply until @deadline, by rdclock(). @fd, if given, gets a dump's descriptor. */
int snapshot_peer__hear(struct snapshot_peer *peer, u64 deadline, struct snapshot_reply *reply,
			int *fd);

/* A failure, in words that follow the recorder's name. */
const char *snapshot_peer__strerror(int err);

/*
 * Ask one recorder and wait for its reply. @pid_text is NULL if there is only one. This reports
 * its own errors.
 */
int snapshot_client__call(const char *pid_text, enum snapshot_request_type type, u64 size,
			  u64 timeout, struct snapshot_reply *reply, int *fd);

/* The same, to add or remove a trigger. */
int snapshot_client__change(const char *pid_text, enum snapshot_request_type type,
			    const struct snapshot_trigger_request *trigger, u64 timeout,
			    struct snapshot_reply *reply);

/* This reports its own errors. */
int snapshot_parse_pid(const char *text, pid_t *pid);

/* This reports its own errors. */
int snapshot_parse_timeout(const struct option *opt, const char *text, int unset);

#define OPT_SNAPSHOT_TIMEOUT(ns) \
	OPT_CALLBACK(0, "timeout", ns, "time", "how long to wait for an answer", \
		     snapshot_parse_timeout)

#endif /* __PERF_SNAPSHOT_CONTROL_CLIENT_H */
