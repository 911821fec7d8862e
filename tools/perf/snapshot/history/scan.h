/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-scan thread, which reads processes from /proc into the task history: at the start,
 * and after sideband records were lost. It reads one at a time, while the rings are drained.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_SCAN_H
#define __PERF_SNAPSHOT_HISTORY_SCAN_H

#include <linux/list.h>
#include "snapshot/base/id-map.h"
#include "snapshot/base/thread.h"
#include "snapshot/events/stamp.h"
#include "snapshot/history/proc.h"

struct snapshot_sideband;

struct snapshot_scan {
	struct snapshot_thread thread;
	struct snapshot_proc proc;
	/* In clock ticks since boot, if only targets and their descendants are recorded. */
	u64 born_after;
	int done_fd;			/* an eventfd that is signalled after each round */

	/* What was learnt of each process, by pid. From here on, under the sideband's lock. */
	struct hashmap processes;
	struct list_head pending;	/* those that this round has yet to look at */
	u64 lost_until;			/* the end of the last loss */
	bool wanted;			/* another round has been asked for */
	bool active;			/* a round is under way */
	u32 reading;			/* the process that is being read, or 0 */
	struct strbuf raced;		/* records of @reading that have come meanwhile */
	bool spoiled;			/* @raced is incomplete */
};

/* Start the thread, before the events are opened. */
int snapshot_scan__init(struct snapshot_sideband *sideband);

/* Returns false if it hangs. The sideband must then not be freed. */
bool snapshot_scan__stop(struct snapshot_scan *scan);

void snapshot_scan__exit(struct snapshot_scan *scan);

/* Ask for a round, with the sideband's lock held. Nothing newer than @lost_until is lost. */
void snapshot_scan__again(struct snapshot_scan *scan, u64 lost_until);

/* Pass on a record of the kernel's, with the sideband's lock held. */
void snapshot_scan__see(struct snapshot_scan *scan, const union perf_event *event,
			const struct snapshot_stamp *stamp);

#endif /* __PERF_SNAPSHOT_HISTORY_SCAN_H */
