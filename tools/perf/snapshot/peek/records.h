/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting another process's events and records in a form that one perf.data can hold.
 * For perf snapshot peek, which has one thread.
 */
#ifndef __PERF_SNAPSHOT_PEEK_RECORDS_H
#define __PERF_SNAPSHOT_PEEK_RECORDS_H

#include "util/hashmap.h"
#include "util/strbuf.h"
#include "snapshot/file/info.h"
#include "snapshot/peek/rings.h"

struct snapshot_peek_records {
	struct snapshot_peek_rings *peeked;
	struct evlist *evlist;	/* the file's events */
	bool add_ids;		/* to the records of events that lack PERF_SAMPLE_IDENTIFIER */
	struct hashmap sources;	/* from an event's id to its snapshot_peek_event */
	struct hashmap tids;	/* the set of tids that were sampled */
	struct strbuf records;	/* the file's data */
};

/* Make the file's events. snapshot_peek_records__exit() is due in any case. */
int snapshot_peek_records__init(struct snapshot_peek_records *peek_records,
				struct snapshot_peek_rings *peeked);

/* Add a window's records. @info gets their span and their losses. */
int snapshot_peek_records__add(struct snapshot_peek_records *peek_records,
			       const struct snapshot_window *window, struct snapshot_info *info);

void snapshot_peek_records__exit(struct snapshot_peek_records *peek_records);

#endif /* __PERF_SNAPSHOT_PEEK_RECORDS_H */
