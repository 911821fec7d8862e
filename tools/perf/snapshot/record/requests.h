/* SPDX-License-Identifier: GPL-2.0 */
/* Serving what people ask of a running recorder. For the main thread only. */
#ifndef __PERF_SNAPSHOT_RECORD_REQUESTS_H
#define __PERF_SNAPSHOT_RECORD_REQUESTS_H

#include "snapshot/record/recorder.h"

/* The requests that one snapshot serves. */
struct snapshot_batch {
	enum snapshot_cause cause;	/* of the first, or 0 if there is none */
	char detail[64];		/* more about the cause */
	bool urgent;			/* somebody is waiting */
	unsigned int acks;		/* owed on --control */
	struct list_head clients;	/* that await it on the socket */
};

/* The one queue of requests. */
struct snapshot_requests {
	struct snapshot_recorder *rec;
	struct snapshot_batch pending;	/* for the next snapshot */
	struct snapshot_batch serving;	/* for the one that is being written */
	struct snapshot *snapshot;	/* the snapshot that @serving waits for, or NULL */
	u64 last_capture;		/* when the last requested snapshot was taken */
	u64 nr_written;			/* snapshots written, whatever their cause */
	bool last_failed;		/* the last requested snapshot failed */
	bool writer_hangs;		/* the writer hangs, and the user has been told */

	struct list_head resizes;	/* the clients that wait for a resize */
	bool resizing;			/* the resizer is on the first */
};

void snapshot_requests__init(struct snapshot_requests *requests, struct snapshot_recorder *rec);
void snapshot_requests__add(struct snapshot_requests *requests, enum snapshot_cause cause,
			    const char *detail);
void snapshot_requests__read_socket(struct snapshot_requests *requests);

/*
 * Start what can be started, and return when to call again. With @at_once, do not wait for more
 * signals of a burst.
 */
u64 snapshot_requests__serve(struct snapshot_requests *requests, bool at_once);

/* Report and answer for the snapshots that the writer has finished. */
void snapshot_requests__collect(struct snapshot_requests *requests);

/*
 * Tell those who wait if the disk hangs. Due a few times a second. Their snapshots are written all
 * the same.
 */
void snapshot_requests__watch_writer(struct snapshot_requests *requests);

/* Refuse the resizes that are left, once every snapshot has been served. */
void snapshot_requests__exit(struct snapshot_requests *requests);

#endif /* __PERF_SNAPSHOT_RECORD_REQUESTS_H */
