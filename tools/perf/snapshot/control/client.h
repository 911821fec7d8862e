/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The commands' end of the recorders' sockets. They have one thread.
 */
#ifndef __PERF_SNAPSHOT_CONTROL_CLIENT_H
#define __PERF_SNAPSHOT_CONTROL_CLIENT_H

#include <subcmd/parse-options.h>

#include "snapshot/control/protocol.h"

/**
 * struct snapshot_peer - A running recorder, and a connection that is good for one
 *	request
 * @pid: as the kernel vouches for it
 * @uid: likewise
 * @sock: or the error that there was in place of one
 */
struct snapshot_peer {
	pid_t pid;
	uid_t uid;
	int sock;
};

/**
 * struct snapshot_peers - The recorders that were found
 * @list: by pid
 * @nr: how many
 */
struct snapshot_peers {
	struct snapshot_peer *list;
	unsigned int nr;
};

/**
 * snapshot_peers__find() - connect to each recorder that this user may ask
 * @peers: gets them, and needs snapshot_peers__exit()
 *
 * Return: 0, or a negative errno.
 */
int snapshot_peers__find(struct snapshot_peers *peers);

/**
 * snapshot_peers__exit() - close those connections
 * @peers: the recorders
 */
void snapshot_peers__exit(struct snapshot_peers *peers);

/**
 * snapshot_peer__ask() - send a request
 * @peer: the recorder
 * @type: the request
 * @size: for a resize
 *
 * A failure shows in snapshot_peer__hear(): the other end has hung up, perhaps saying
 * why.
 */
void snapshot_peer__ask(struct snapshot_peer *peer, enum snapshot_request_type type, u64 size);

/**
 * snapshot_peer__hear() - wait for the reply
 * @peer: the recorder
 * @deadline: by rdclock()
 * @reply: gets the reply
 * @fd: gets a dump's descriptor, unless it is NULL
 *
 * Return: 0, or a negative errno.
 */
int snapshot_peer__hear(struct snapshot_peer *peer, u64 deadline, struct snapshot_reply *reply,
			int *fd);

/**
 * snapshot_peer__strerror() - explain a failure, in words that follow the recorder's
 *	name
 * @err: a negative errno
 *
 * Return: The words.
 */
const char *snapshot_peer__strerror(int err);

/**
 * snapshot_client__call() - ask one recorder, and wait for its reply
 * @pid_text: names it. NULL if there is only one.
 * @type: the request
 * @size: for a resize
 * @timeout: in nanoseconds
 * @reply: gets the reply
 * @fd: gets a dump's descriptor, unless it is NULL
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_client__call(const char *pid_text, enum snapshot_request_type type, u64 size,
			  u64 timeout, struct snapshot_reply *reply, int *fd);

/**
 * snapshot_parse_pid() - read a pid
 * @text: as typed
 * @pid: gets it
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_parse_pid(const char *text, pid_t *pid);

/**
 * snapshot_parse_timeout() - the callback of --timeout
 * @opt: the option
 * @text: its argument
 * @unset: it was negated
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_parse_timeout(const struct option *opt, const char *text, int unset);

#define OPT_SNAPSHOT_TIMEOUT(ns) \
	OPT_CALLBACK(0, "timeout", ns, "time", "how long to wait for an answer", \
		     snapshot_parse_timeout)

#endif /* __PERF_SNAPSHOT_CONTROL_CLIENT_H */
