/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_OUTPUT_PEEK_RECORDS_H
#define __PERF_SNAPSHOT_OUTPUT_PEEK_RECORDS_H

#include "util/hashmap.h"
#include "util/strbuf.h"
#include "snapshot/file/info.h"
#include "snapshot/capture/peek-rings.h"

/* Another process's events and records, in a form that one perf.data can hold. */
struct snapshot_peek_records {
	struct snapshot_peek_rings *peeked;
	struct evlist *evlist;
	bool add_ids;		/* to the records of events that lack PERF_SAMPLE_IDENTIFIER */
	struct hashmap sources;	/* from an event's id to its snapshot_peek_event */
	struct hashmap tids;	/* that were sampled; there are no values */
	struct strbuf records;
};

int snapshot_peek_records__init(struct snapshot_peek_records *peek_records,
				struct snapshot_peek_rings *peeked);
int snapshot_peek_records__add(struct snapshot_peek_records *peek_records,
			       const struct snapshot_window *window,
			       struct snapshot_info *info);
void snapshot_peek_records__exit(struct snapshot_peek_records *peek_records);

#endif /* __PERF_SNAPSHOT_OUTPUT_PEEK_RECORDS_H */
