/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_OUTPUT_PEEK_RECORDS_H
#define __PERF_SNAPSHOT_OUTPUT_PEEK_RECORDS_H

#include "util/hashmap.h"
#include "util/strbuf.h"
#include "snapshot/file/info.h"
#include "snapshot/capture/peek-rings.h"

/* Another process's events and records, in a form that one perf.data can hold. */
struct snapshot_recast {
	struct snapshot_foreign *foreign;
	struct evlist *evlist;
	bool add_ids;		/* to the records of events that lack PERF_SAMPLE_IDENTIFIER */
	struct hashmap sources;	/* from an event's id to its snapshot_foreign_event */
	struct hashmap tids;	/* that were sampled; there are no values */
	struct strbuf records;
};

int snapshot_recast__init(struct snapshot_recast *recast, struct snapshot_foreign *foreign);
int snapshot_recast__add(struct snapshot_recast *recast, const struct snapshot_window *window,
			 struct snapshot_info *info);
void snapshot_recast__exit(struct snapshot_recast *recast);

#endif /* __PERF_SNAPSHOT_OUTPUT_PEEK_RECORDS_H */
