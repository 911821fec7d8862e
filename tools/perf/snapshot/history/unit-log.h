/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a trace unit writes to the rings of its areas. Each time that it stops there is a
 * PERF_RECORD_AUX, which would soon push all else out of the task history. So those are kept
 * here, for as long as the trace that they describe. Each function takes the lock itself.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_UNIT_LOG_H
#define __PERF_SNAPSHOT_HISTORY_UNIT_LOG_H

#include "util/hashmap.h"
#include "util/mutex.h"
#include "util/strbuf.h"
#include "snapshot/ring/forward-reader.h"

struct evlist;

struct snapshot_unit_log {
	/* Guards what follows, and the reading of the rings. No other is taken under it. */
	struct mutex lock;
	struct snapshot_rings *rings;	/* that the areas hang off, which may stay empty */
	struct snapshot_forward_reader reader;	/* reads @rings */
	struct evlist *evlist;		/* the recorded events */
	u64 area_size;			/* how much trace an area holds */
	struct hashmap areas;		/* the AUX records of each, by its CPU or its thread */
	struct strbuf others;		/* the records that are yet to go to the task history */
};

void snapshot_unit_log__init(struct snapshot_unit_log *log, struct snapshot_rings *rings,
			     struct evlist *evlist, u64 area_size);
void snapshot_unit_log__exit(struct snapshot_unit_log *log);

/* Read the rings, and return the records for the task history, which the caller releases. */
struct strbuf snapshot_unit_log__others(struct snapshot_unit_log *log);

/*
 * Read the rings, and copy the AUX records of all that the areas hold. The unit must be stopped,
 * so that they end where the trace does.
 */
int snapshot_unit_log__copy(struct snapshot_unit_log *log, struct strbuf *out);

#endif /* __PERF_SNAPSHOT_HISTORY_UNIT_LOG_H */
