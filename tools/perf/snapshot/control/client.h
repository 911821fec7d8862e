/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CONTROL_CLIENT_H
#define __PERF_SNAPSHOT_CONTROL_CLIENT_H

#include <subcmd/parse-options.h>

#include "snapshot/control/protocol.h"

/* A running recorder, and a connection to it that is good for one request. */
struct snapshot_peer {
	pid_t pid;
	uid_t uid;
	int sock;	/* or the error that there was in place of one */
};

struct snapshot_peers {
	struct snapshot_peer *list;	/* by pid */
	unsigned int nr;
};

int snapshot_peers__find(struct snapshot_peers *peers);
void snapshot_peers__exit(struct snapshot_peers *peers);

void snapshot_peer__ask(struct snapshot_peer *peer, enum snapshot_request_type type, u64 size);
int snapshot_peer__hear(struct snapshot_peer *peer, u64 deadline, struct snapshot_reply *reply,
			int *fd);
const char *snapshot_peer__strerror(int err);

int snapshot_client__call(const char *pid_text, enum snapshot_request_type type, u64 size,
			  u64 timeout, struct snapshot_reply *reply, int *fd);

int snapshot_parse_pid(const char *text, pid_t *pid);
int snapshot_parse_timeout(const struct option *opt, const char *text, int unset);

#define OPT_SNAPSHOT_TIMEOUT(ns) \
	OPT_CALLBACK(0, "timeout", ns, "time", "how long to wait for an answer", \
		     snapshot_parse_timeout)

#endif /* __PERF_SNAPSHOT_CONTROL_CLIENT_H */
