/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the notes in the region up to date. For the main thread. */
#ifndef __PERF_SNAPSHOT_PERSIST_JOURNAL_H
#define __PERF_SNAPSHOT_PERSIST_JOURNAL_H

#include "snapshot/persist/notes.h"

struct snapshot_capture;
struct snapshot_sideband;

/* The caller sets the fields up to @size. */
struct snapshot_journal {
	struct snapshot_sideband *sideband;
	struct snapshot_capture *capture;
	int region;
	u64 start, size;	/* of the notes, and once they are begun, of the two halves */

	u64 generation;		/* of the last checkpoint. Its lowest bit says which half. */
	u64 used;		/* of that half */
	u64 renew_at;		/* a checkpoint is due then, by rdclock() */
	bool lacks_tasks;	/* they have not fitted, so nothing is added until then */
	bool warned;

	/* What the half has. */
	u64 position;		/* in the history's log */
	u64 tails;		/* the sum of the sideband rings' tails */
	u64 nr_ids, nr_module_changes;
	struct strbuf status;	/* struct snapshot_status_note */
	struct strbuf module_symbols;
};

/* Write what never changes, and the first checkpoint. Returns -ENOSPC if they do not fit. */
int snapshot_journal__start(struct snapshot_journal *journal, struct snapshot_run_note *run);

/* Add what is new. This writes nothing if nothing is. */
void snapshot_journal__step(struct snapshot_journal *journal);

void snapshot_journal__exit(struct snapshot_journal *journal);

#endif /* __PERF_SNAPSHOT_PERSIST_JOURNAL_H */
