/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping a source within its budget: its events are switched off while they would cost too much,
 * and the snapshots say when. For the main thread only.
 */
#ifndef __PERF_SNAPSHOT_STALL_RATE_LIMIT_H
#define __PERF_SNAPSHOT_STALL_RATE_LIMIT_H

#include "snapshot/stall/source.h"

/* Closes the events of a ring group, or opens and enables them again. */
struct snapshot_group_closer {
	void (*fn)(void *arg, unsigned int group, bool close);
	void *arg;
};

struct snapshot_rate_limit {
	const struct snapshot_source *source;
	unsigned int group;	/* of its rings; 0 if it has none */
	u64 checked_at;
	u64 off_since;		/* or 0 */
	bool closes;		/* its events are not only disabled then */
};

/* Switch the events off or on. This is due a few times a second. */
void snapshot_rate_limit__check(struct snapshot_rate_limit *limit, struct snapshot_capture *capture,
				struct evlist *recorded, struct snapshot_group_closer closer);

#endif /* __PERF_SNAPSHOT_STALL_RATE_LIMIT_H */
