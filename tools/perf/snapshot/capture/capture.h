/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The overwrite rings and AUX areas, and taking what they hold. The main thread, the
 * trigger thread, the resizer and the writer all call. Each function takes the locks
 * itself, unless it says that the lock must be held.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_CAPTURE_H
#define __PERF_SNAPSHOT_CAPTURE_CAPTURE_H

#include "util/mutex.h"
#include "snapshot/events/plan.h"
#include "snapshot/capture/aux-area.h"
#include "snapshot/capture/backend.h"
#include "snapshot/capture/kept.h"
#include "snapshot/capture/wait-writers.h"

#define SNAPSHOT_NOTES_MAX	64

/* What is recorded into. */
struct snapshot_capture {
	struct mutex moving;	/* guards the redirecting of events. Taken before @lock. */
	/*
	 * Guards all below that changes, and the rings' lists and positions. Taken after the
	 * trigger thread's lock, and never with the sideband's.
	 */
	struct mutex lock;
	const struct snapshot_clock *clock;
	struct evlist *evlist;			/* the recorded events */
	const struct snapshot_plan *plan;
	/* The overwrite rings. The first is the default. */
	struct snapshot_rings groups[SNAPSHOT_RING_GROUPS_MAX];
	unsigned int nr_groups;
	struct snapshot_aux aux;
	struct snapshot_wait_writers writers;	/* for copying live rings */
	struct snapshot_backend backend;
	u64 deaf_until;				/* the set is to ignore triggers until then */
	u64 share;				/* the size given to -S, or 0 */
	u64 window;				/* --snapshot-window, or 0 */
	u64 spill;				/* the size of the spill, or 0 */
	u64 spill_raw;				/* the most that it may have of records */
	u64 started;				/* when recording started */
	unsigned int in_flight;	/* snapshots that have yet to get their task history */

	struct snapshot_kept kept;
	u64 kept_since;		/* the spill has had no room for what is older */

	/* The intervals that recording missed. One that is not over has no end time. */
	struct snapshot_loss notes[SNAPSHOT_NOTES_MAX];
	unsigned int nr_notes;
};

enum snapshot_take {
	SNAPSHOT_TAKE_ALL,
	SNAPSHOT_TAKE_LEAD_UP,		/* to a trigger */
	SNAPSHOT_TAKE_AFTERMATH,	/* what came after the lead-up was taken */
};

/* Choose a back end. It has no rings or spill yet, and its aux is the caller's to initialise. */
int snapshot_capture__init(struct snapshot_capture *capture, const struct snapshot_clock *clock,
			   struct evlist *evlist, const struct snapshot_options *options,
			   const struct snapshot_plan *plan);

void snapshot_capture__exit(struct snapshot_capture *capture);

/*
 * Add to a snapshot what the rings hold and it does not. After the first call for a snapshot,
 * whatever that returned, snapshot_capture__landed() is due.
 */
int snapshot_capture__take(struct snapshot_capture *capture, struct snapshot *snapshot,
			   enum snapshot_take what);

u64 snapshot_capture__written(struct snapshot_capture *capture, struct snapshot_ring *ring);

/* About how much a snapshot would take from the rings now. */
u64 snapshot_capture__bytes(struct snapshot_capture *capture);

/* Note that a snapshot has got its task history, and give it the losses of its time. */
int snapshot_capture__landed(struct snapshot_capture *capture, struct snapshot *snapshot);

/* Whether a trigger has frozen the rings. */
bool snapshot_capture__frozen(struct snapshot_capture *capture);

/*
 * Undo a freeze, or a pause of the trace unit, that is to lead to no snapshot. The kernel ignores
 * triggers until @deaf_until.
 */
void snapshot_capture__thaw(struct snapshot_capture *capture, u64 deaf_until);

/* The capture takes over @ring only on success. */
int snapshot_capture__add_ring(struct snapshot_capture *capture, struct snapshot_ring *ring);

/*
 * Redirect an event that was opened late. Returns -ENXIO if its place has no ring. For the main
 * thread only.
 */
int snapshot_capture__attach(struct snapshot_capture *capture, struct snapshot_rings *rings,
			     const struct snapshot_place *place, int fd);

/* Count the default group's rings, and raise @largest to the size of the largest. */
unsigned int snapshot_capture__count_rings(struct snapshot_capture *capture, u64 *largest);

/* Close the events with which those @triggers, a bit for each index, pause the trace unit. */
void snapshot_capture__end_aux_pause(struct snapshot_capture *capture, u64 triggers);

/*
 * From the next snapshot or thaw on, the @muted triggers do not pause the trace unit. Returns
 * whether a thaw is due, for that or because the @sampled ones have been hit.
 */
bool snapshot_capture__mute_aux_pause(struct snapshot_capture *capture, u64 muted, u64 sampled);

/* Ask whether data has left the rings that is yet to reach a file. The lock must be held. */
bool snapshot_capture__busy(struct snapshot_capture *capture)
	EXCLUSIVE_LOCKS_REQUIRED(capture->lock);

/* Drop the kept windows that are of no more use. The lock must be held. */
void snapshot_capture__expire(struct snapshot_capture *capture)
	EXCLUSIVE_LOCKS_REQUIRED(capture->lock);

/*
 * A time before which no snapshot, taken or yet to be, will have a record. @held gets about how
 * much time a snapshot would hold, or UINT64_MAX if nothing has been overwritten.
 */
u64 snapshot_capture__oldest(struct snapshot_capture *capture, u64 *held);

/*
 * Note a time that the recording has missed. One of that kind and CPU that is open, or adjoins it,
 * is extended.
 */
void snapshot_capture__note(struct snapshot_capture *capture, const struct snapshot_loss *loss);

#endif /* __PERF_SNAPSHOT_CAPTURE_CAPTURE_H */
