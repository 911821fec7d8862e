/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder's end of the socket to the holder, which never blocks. Callers hold the
 * registry's lock.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_HOLDER_CLIENT_H
#define __PERF_SNAPSHOT_BINARIES_HOLDER_CLIENT_H

#include <linux/list.h>
#include "snapshot/base/thread.h"
#include "snapshot/binaries/holder.h"

/**
 * struct snapshot_holder_client - That end
 * @pid: the holder's, or 0 if there is none
 * @sock: readable when there is a reply. -1 if there is no holder.
 * @lost: the holder has died
 * @limits: its own
 * @vdso: the build id of everyone's
 * @unsent: requests that the socket has had no room for
 */
struct snapshot_holder_client {
	pid_t pid;
	int sock;
	bool lost;
	struct snapshot_holder_limits limits;
	struct build_id vdso;
	struct list_head unsent;
};

/**
 * snapshot_holder_client__init() - start the holder
 * @client: the client
 * @limits: the holder's
 *
 * There must be no other thread yet.
 *
 * Return: 0, or a negative errno.
 */
int snapshot_holder_client__init(struct snapshot_holder_client *client,
				 const struct snapshot_holder_limits *limits);

/* Put another in the place of one that has died. Returns whether that has worked. */
bool snapshot_holder_client__restart(struct snapshot_holder_client *client);

/**
 * snapshot_holder_client__exit() - let the holder end, and wait a little for that
 * @client: the client
 *
 * Harmless on one that is all zeroes.
 */
void snapshot_holder_client__exit(struct snapshot_holder_client *client);

/**
 * snapshot_holder_client__make() - make a request, to be sent later
 * @request: what it is to say. Its record is not used.
 * @mmap2: the record, or NULL
 * @list: gets it
 *
 * Return: Whether there was memory for it.
 */
bool snapshot_holder_client__make(const struct snapshot_holder_request *request,
				  const struct perf_record_mmap2 *mmap2, struct list_head *list);

/**
 * snapshot_holder_client__drop() - free requests without sending them
 * @list: the requests
 */
void snapshot_holder_client__drop(struct list_head *list);

/**
 * snapshot_holder_client__send() - send requests that were made earlier
 * @client: the client
 * @list: the requests, which is left empty
 * @fn: sees each, but for its record. It returns a descriptor to give away with it, or -1.
 * @arg: for @fn
 */
void snapshot_holder_client__send(struct snapshot_holder_client *client, struct list_head *list,
				  int (*fn)(void *, const struct snapshot_holder_request *),
				  void *arg);

/**
 * snapshot_holder_client__flush() - send as many of the unsent requests as there is room for
 * @client: the client
 */
void snapshot_holder_client__flush(struct snapshot_holder_client *client);

/**
 * snapshot_holder_client__receive() - take a reply, if there is one
 * @client: the client
 * @reply: gets it
 *
 * Return: Whether there was.
 */
bool snapshot_holder_client__receive(struct snapshot_holder_client *client,
				     struct snapshot_holder_reply *reply);

#endif /* __PERF_SNAPSHOT_BINARIES_HOLDER_CLIENT_H */
