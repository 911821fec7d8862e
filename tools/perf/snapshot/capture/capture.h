/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CAPTURE_CAPTURE_H
#define __PERF_SNAPSHOT_CAPTURE_CAPTURE_H

#include "util/mutex.h"
#include "snapshot/base/settings.h"
#include "snapshot/capture/aux-area.h"
#include "snapshot/capture/backend.h"
#include "snapshot/capture/wait-writers.h"

#define SNAPSHOT_NOTES_MAX	64

/* The overwrite rings and AUX areas, and taking what they hold. */
struct snapshot_capture {
	struct mutex moving;	/* for redirecting events; taken before the lock */
	struct mutex lock;	/* for all below, and for the rings' lists and positions */
	const struct snapshot_clock *clock;
	struct snapshot_rings lanes[SNAPSHOT_LANES_MAX];
	unsigned int nr_lanes;
	struct snapshot_aux aux;
	struct snapshot_wait_writers writers;
	struct snapshot_backend backend;
	u64 deaf_until;		/* the set is to ignore triggers until then */
	u64 share, window, spill;	/* see struct snapshot_options */
	u64 started;		/* when recording did */
	unsigned int in_flight;	/* snapshots that have yet to get their task history */

	struct list_head kept;	/* compressed windows that have left the rings, oldest first */
	u64 kept_bytes;

	/* Stretches that recording missed; to is 0 while one lasts. */
	struct snapshot_loss notes[SNAPSHOT_NOTES_MAX];
	unsigned int nr_notes;
};

enum snapshot_take {
	SNAPSHOT_TAKE_ALL,
	SNAPSHOT_TAKE_LEAD_UP,		/* to a trigger */
	SNAPSHOT_TAKE_AFTERMATH,	/* what came since that */
};

int snapshot_capture__init(struct snapshot_capture *capture, const struct snapshot_clock *clock,
			   const struct snapshot_options *options);
void snapshot_capture__exit(struct snapshot_capture *capture);

int snapshot_capture__take(struct snapshot_capture *capture, struct snapshot *snapshot,
			   enum snapshot_take what);
u64 snapshot_capture__written(struct snapshot_capture *capture, struct snapshot_ring *ring);
u64 snapshot_capture__bytes(struct snapshot_capture *capture);
void snapshot_capture__landed(struct snapshot_capture *capture);
bool snapshot_capture__frozen(struct snapshot_capture *capture);
void snapshot_capture__thaw(struct snapshot_capture *capture, u64 deaf_until);
int snapshot_capture__add_ring(struct snapshot_capture *capture, struct snapshot_ring *ring);
int snapshot_capture__attach(struct snapshot_capture *capture, struct snapshot_rings *rings,
			     const struct snapshot_place *place, int fd);
unsigned int snapshot_capture__count_rings(struct snapshot_capture *capture, u64 *largest);
void snapshot_capture__end_aux_pause(struct snapshot_capture *capture);
bool snapshot_capture__busy(struct snapshot_capture *capture)
	EXCLUSIVE_LOCKS_REQUIRED(capture->lock);
void snapshot_capture__expire(struct snapshot_capture *capture)
	EXCLUSIVE_LOCKS_REQUIRED(capture->lock);
u64 snapshot_capture__oldest(struct snapshot_capture *capture, u64 *held);
void snapshot_capture__note(struct snapshot_capture *capture, const struct snapshot_loss *loss);

#endif /* __PERF_SNAPSHOT_CAPTURE_CAPTURE_H */
