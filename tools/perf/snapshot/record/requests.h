/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_RECORD_REQUESTS_H
#define __PERF_SNAPSHOT_RECORD_REQUESTS_H

#include "snapshot/record/recorder.h"

/* The requests that one snapshot serves. */
struct snapshot_batch {
	enum snapshot_cause cause;	/* of the first, or 0 if there is none */
	char detail[64];
	bool urgent;			/* somebody is waiting */
	unsigned int acks;		/* owed on --control */
	struct list_head clients;
};

/* The one queue of requests, and their answers. For the main thread only. */
struct snapshot_requests {
	struct snapshot_recorder *rec;
	struct snapshot_batch pending, serving;
	struct snapshot *snapshot;	/* that is being written for the latter */
	u64 last_capture;
	u64 nr_written;
	bool last_failed;

	struct list_head resizes;	/* the resizer is on the first, if resizing */
	bool resizing;
};

void snapshot_requests__init(struct snapshot_requests *requests, struct snapshot_recorder *rec);
void snapshot_requests__add(struct snapshot_requests *requests, enum snapshot_cause cause,
			    const char *detail);
void snapshot_requests__read_socket(struct snapshot_requests *requests);
u64 snapshot_requests__serve(struct snapshot_requests *requests, bool at_once);
void snapshot_requests__collect(struct snapshot_requests *requests);
void snapshot_requests__exit(struct snapshot_requests *requests);

#endif /* __PERF_SNAPSHOT_RECORD_REQUESTS_H */
