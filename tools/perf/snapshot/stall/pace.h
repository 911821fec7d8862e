/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping a stream of events within its budget: it is switched off while it would cost too
 * much, and the snapshots say when. For the main thread only.
 */
#ifndef __PERF_SNAPSHOT_STALL_PACE_H
#define __PERF_SNAPSHOT_STALL_PACE_H

#include "snapshot/events/stall-profile.h"
#include "snapshot/capture/capture.h"

/**
 * struct snapshot_pace - One stream
 * @role: of its events, which have a ring group to themselves
 * @loss: what a time without it is called
 * @budget: the bytes that one CPU may write in a second
 * @looked: when that was last checked
 * @off_since: or 0
 */
struct snapshot_pace {
	enum snapshot_role role;
	enum snapshot_loss_kind loss;
	u64 budget;
	u64 looked, off_since;
};

/**
 * snapshot_pace__check() - switch it off or on, which is due a few times a second
 * @pace: the stream
 * @capture: has its rings
 * @recorded: has its events
 */
void snapshot_pace__check(struct snapshot_pace *pace, struct snapshot_capture *capture,
			  struct evlist *recorded);

#endif /* __PERF_SNAPSHOT_STALL_PACE_H */
