/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making a snapshot's records what its file is to have: the task history that resolves the
 * samples, and windows that are trimmed and unwound. For the writer only.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_RECORDS_H
#define __PERF_SNAPSHOT_OUTPUT_RECORDS_H

#include "snapshot/history/replay.h"
#include "snapshot/capture/snapshot.h"
#include "snapshot/output/jit-hits.h"
#include "snapshot/output/unwind.h"

struct snapshot_perf_data;
struct snapshot_sideband;
struct snapshot_template;

struct snapshot_records {
	struct snapshot *snapshot;
	struct snapshot_sideband *sideband;	/* has its task history */
	struct snapshot_template *template;
	struct strbuf *history;			/* gets the records of the task history */
	struct snapshot_replay replay;		/* selects those records */
	struct snapshot_unwind unwind;
	struct snapshot_jit_hits jit_hits;
	struct hashmap names;	/* the threads' names, for packed switches and the victim */
	/* Some samples are left with copies of stacks, for a reader to unwind. */
	bool has_copies;
	u64 bytes;				/* the most that all of the records take */
};

/* @tables is the spill's, or NULL. @history is a buffer, which is emptied. */
void snapshot_records__init(struct snapshot_records *records, struct snapshot *snapshot,
			    struct snapshot_sideband *sideband, struct snapshot_tables *tables,
			    struct strbuf *history, u64 started);

/* Survey the windows, and prepare everything else. */
int snapshot_records__gather(struct snapshot_records *records);

/* Make a window ready. Each comes once, and those of one place in order. It is to be unloaded. */
int snapshot_records__load(struct snapshot_records *records, struct snapshot_window *window);

/* How large a window that has been surveyed may be in the file. */
u64 snapshot_records__most_bytes(const struct snapshot_records *records,
				 const struct snapshot_window *window);

void snapshot_records__put(struct snapshot_records *records, struct snapshot_perf_data *file,
			   const struct snapshot_window *window, char *data, size_t len);

/* Once all windows are written, state the waits that had no samples for want of budget. */
int snapshot_records__add_counted(struct snapshot_records *records);

/* And put the names of their addresses in the description. */
int snapshot_records__add_names(struct snapshot_records *records);

/* Have the symbols saved if the snapshot was @written, and free it. */
void snapshot_records__finish(struct snapshot_records *records, bool written);

#endif /* __PERF_SNAPSHOT_OUTPUT_RECORDS_H */
