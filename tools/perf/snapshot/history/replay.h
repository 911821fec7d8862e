/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turning the task history into the records of one snapshot. Callers hold the sideband's lock.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_REPLAY_H
#define __PERF_SNAPSHOT_HISTORY_REPLAY_H

#include "snapshot/events/stamp.h"
#include "snapshot/history/unresolved.h"

/**
 * struct snapshot_replay - A request for the task history
 * @unresolved: has who is in the samples, and gets when their state is not known
 * @everyone: there is trace, and only a decoder can tell who is in that
 * @started: when recording did
 * @until: the time of the last sample
 * @fn: takes each record. Their times are not in order.
 * @arg: for @fn
 * @dropped_maps: gets how many mappings of the sampled processes were forgotten
 * @reused: gets a struct snapshot_reused_range for each, from the sideband
 */
struct snapshot_replay {
	struct snapshot_unresolved unresolved;
	bool everyone;
	u64 started, until;
	snapshot_entry_fn fn;
	void *arg;

	u64 dropped_maps;
	struct strbuf reused;
};

/* Give the records that resolve a snapshot's samples. The same @replay can be made again. */
int snapshot_history__replay(const struct snapshot_history *history,
			     struct snapshot_replay *replay);

#endif /* __PERF_SNAPSHOT_HISTORY_REPLAY_H */
