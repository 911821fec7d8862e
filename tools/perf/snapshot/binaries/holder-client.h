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

struct snapshot_holder_client {
	pid_t pid;			/* the holder's, or 0 if there is none */
	int sock;	/* readable when there is a reply. -1 if there is no holder. */
	bool lost;			/* the holder has died */
	struct snapshot_holder_limits limits;	/* kept for a restart */
	struct build_id vdso;		/* the vdso's build id */
	struct list_head unsent;	/* requests that the socket has had no room for */
};

/* Start the holder. There must be no other thread yet. */
int snapshot_holder_client__init(struct snapshot_holder_client *client,
				 const struct snapshot_holder_limits *limits);

/* Start a holder in the place of one that has died. Returns whether that has worked. */
bool snapshot_holder_client__restart(struct snapshot_holder_client *client);

void snapshot_holder_client__exit(struct snapshot_holder_client *client);

/* Add a request to @list, to be sent later. Returns false if there was no memory. */
bool snapshot_holder_client__make(const struct snapshot_holder_request *request,
				  const struct perf_record_mmap2 *mmap2, struct list_head *list);

void snapshot_holder_client__drop(struct list_head *list);

/* Send and empty @list. @fn returns a descriptor to give away with each request, or -1. */
void snapshot_holder_client__send(struct snapshot_holder_client *client, struct list_head *list,
				  int (*fn)(void *, const struct snapshot_holder_request *),
				  void *arg);

/* Send as many of the unsent requests as there is room for. */
void snapshot_holder_client__flush(struct snapshot_holder_client *client);

bool snapshot_holder_client__receive(struct snapshot_holder_client *client,
				     struct snapshot_holder_reply *reply);

#endif /* __PERF_SNAPSHOT_BINARIES_HOLDER_CLIENT_H */
