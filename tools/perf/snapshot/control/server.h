/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder's end of the socket. For the main thread only. No call waits for a
 * client.
 */
#ifndef __PERF_SNAPSHOT_CONTROL_SERVER_H
#define __PERF_SNAPSHOT_CONTROL_SERVER_H

#include <limits.h>
#include <linux/list.h>

#include "snapshot/control/protocol.h"

/**
 * struct snapshot_client - A connection whose request has come
 * @node: on the list of whoever is to answer it
 * @fd: the connection
 * @request: checked
 */
struct snapshot_client {
	struct list_head node;
	int fd;
	struct snapshot_request request;
};

/**
 * struct snapshot_server - The listening end
 * @sock: or -1
 * @poll_fd: readable when there is something to process
 * @path: the socket's
 * @silent: that have sent nothing yet, oldest first
 * @nr_clients: that are connected
 */
struct snapshot_server {
	int sock;
	int poll_fd;
	char path[PATH_MAX];
	struct list_head silent;
	unsigned int nr_clients;
};

/* Start listening. If there can be no socket it warns, and recording goes on. */
int snapshot_server__start(struct snapshot_server *server);

/* Stop listening. Can be called twice, and on one that is all zeroes. */
void snapshot_server__stop(struct snapshot_server *server);

/* Accept clients, and add each that has asked for something to @requests. */
void snapshot_server__process(struct snapshot_server *server, struct list_head *requests);

/* Reply to a client, with @fd unless that is -1, and free it. */
void snapshot_server__answer(struct snapshot_server *server, struct snapshot_client *client,
			     struct snapshot_reply *reply, int fd);

/* The same with a negative errno, and a text that explains it. */
void __printf(4, 5) snapshot_server__refuse(struct snapshot_server *server,
					    struct snapshot_client *client, int err,
					    const char *format, ...);

/* Tell systemd, if it is listening, a @state such as "READY=1". */
void snapshot_notify(const char *state);

#endif /* __PERF_SNAPSHOT_CONTROL_SERVER_H */
