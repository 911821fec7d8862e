/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CONTROL_SERVER_H
#define __PERF_SNAPSHOT_CONTROL_SERVER_H

#include <limits.h>
#include <linux/list.h>

#include "snapshot/control/protocol.h"

/* A connection whose request has come. It is on the list of whoever is to answer it. */
struct snapshot_client {
	struct list_head node;
	int fd;
	struct snapshot_request request;
};

/* The recorder's end of the socket. No call waits for a client. */
struct snapshot_server {
	int sock;
	int poll_fd;
	char path[PATH_MAX];
	struct list_head silent;	/* that have sent nothing yet, oldest first */
	unsigned int nr_clients;
};

int snapshot_server__start(struct snapshot_server *server);
void snapshot_server__stop(struct snapshot_server *server);

void snapshot_server__process(struct snapshot_server *server, struct list_head *requests);
void snapshot_server__answer(struct snapshot_server *server, struct snapshot_client *client,
			     struct snapshot_reply *reply, int fd);
void __printf(4, 5) snapshot_server__refuse(struct snapshot_server *server,
					    struct snapshot_client *client, int err,
					    const char *format, ...);

void snapshot_notify(const char *state);

#endif /* __PERF_SNAPSHOT_CONTROL_SERVER_H */
