/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's end of the socket. For the main thread only. No call waits for a client. */
#ifndef __PERF_SNAPSHOT_CONTROL_SERVER_H
#define __PERF_SNAPSHOT_CONTROL_SERVER_H

#include <limits.h>
#include <linux/list.h>

#include "snapshot/control/protocol.h"

/* A connection whose request has come. */
struct snapshot_client {
	struct list_head node;			/* on the list of whoever is to answer it */
	int fd;
	struct snapshot_request request;	/* already validated */
	struct snapshot_trigger_request trigger;	/* follows that, if it is about one */
};

/* The listening end. */
struct snapshot_server {
	int sock;			/* or -1 */
	int poll_fd;			/* readable when there is something to process */
	char path[PATH_MAX];
	struct list_head silent;	/* clients that have sent nothing yet, oldest first */
	unsigned int nr_clients;	/* how many clients are connected */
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

/* Reply with a negative errno and a text that explains it, and free the client. */
void __printf(4, 5) snapshot_server__refuse(struct snapshot_server *server,
					    struct snapshot_client *client, int err,
					    const char *format, ...);

/* Tell systemd, if it is listening, a @state such as "READY=1". */
void snapshot_notify(const char *state);

#endif /* __PERF_SNAPSHOT_CONTROL_SERVER_H */
