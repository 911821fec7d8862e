/* SPDX-License-Identifier: GPL-2.0 */
/* Turning the task history into the records of one snapshot. Callers hold the sideband's lock. */
#ifndef __PERF_SNAPSHOT_HISTORY_REPLAY_H
#define __PERF_SNAPSHOT_HISTORY_REPLAY_H

#include "snapshot/events/stamp.h"
#include "snapshot/history/unresolved.h"

/* A request for the task history. */
struct snapshot_replay {
	/* Has who is in the samples, and gets when their state is not known. */
	struct snapshot_unresolved unresolved;
	bool everyone;		/* there is trace, and only a decoder can tell who is in that */
	u64 started;		/* when recording began */
	u64 since;		/* unless 0, what is older is given as a state */
	u64 until;		/* the time of the last sample */
	snapshot_entry_fn fn;	/* takes each record. Their times are not in order. */
	void *arg;		/* for @fn */

	u64 dropped_maps;	/* gets how many mappings of the sampled processes were forgotten */
	/* Gets a struct snapshot_reused_range for each module that replaced another. */
	struct strbuf reused;
};

/* Give the records that resolve a snapshot's samples. The same @replay can be made again. */
int snapshot_history__replay(const struct snapshot_history *history,
			     struct snapshot_replay *replay);

#endif /* __PERF_SNAPSHOT_HISTORY_REPLAY_H */
