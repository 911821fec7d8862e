/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The AUX areas of a trace unit, such as Intel PT. Each hangs off a forward ring of its
 * own. After start-up, callers hold the capture's lock.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_AUX_AREA_H
#define __PERF_SNAPSHOT_CAPTURE_AUX_AREA_H

#include <errno.h>

#include "util/auxtrace.h"
#include "snapshot/ring/ring.h"
#include "snapshot/history/unit-log.h"
#include "snapshot/capture/aux-pause.h"
#include "snapshot/capture/snapshot.h"

struct evlist;
struct record_opts;
struct snapshot_backend;

/* An area's memory, in multiples of its size: itself and a copy, or two halves and three copies. */
#define SNAPSHOT_AUX_COPIES	2
#define SNAPSHOT_SPLIT_COPIES	5

struct snapshot_aux {
	struct auxtrace_record *itr;	/* NULL if there is no trace unit */
	struct evlist *evlist;		/* the recorded events */
	struct snapshot_rings rings;	/* the forward rings that the areas belong to */
	struct snapshot_unit_log log;	/* the records from @rings */
	size_t area_size;		/* of each */
	size_t snapshot_size;		/* the most to take from each */
	struct list_head areas;		/* their mappings */
	struct snapshot_aux_pause pause;	/* triggers that stop the unit */
	bool in_set;			/* a freeze holds the unit, or swaps its halves */
	/* There is memory for halves; for the owner to set before the areas are mapped. */
	bool may_split;
	bool split;			/* the areas are mapped as two halves */
	bool was_enabled;		/* the unit was running when it was last stopped */
};

int snapshot_aux__init(struct snapshot_aux *aux, struct auxtrace_record *itr,
		       struct evlist *evlist, const struct record_opts *opts,
		       const struct snapshot_clock *clock);
void snapshot_aux__exit(struct snapshot_aux *aux);

/* The unit's events must already be attached to their rings. */
int snapshot_aux__map(struct snapshot_aux *aux, struct snapshot_backend *backend);

int snapshot_aux__stop(struct snapshot_aux *aux);

/*
 * While the unit is stopped, give @snapshot a window for each area that is not empty, and their
 * AUX records. All of that trace was made by @time.
 */
int snapshot_aux__copy(struct snapshot_aux *aux, struct snapshot *snapshot, u64 time);

/*
 * Take the halves that a freeze has lent, before each re-arm. @gap is raised to how long that
 * stopped the unit.
 */
int snapshot_aux__absorb(struct snapshot_aux *aux, u64 *gap);

/* Give a snapshot the absorbed trace that it lacks, up to @limit in all for each area. */
int snapshot_aux__copy_absorbed(struct snapshot_aux *aux, struct snapshot *snapshot, u64 time,
				u64 limit, bool aftermath);

/* Start the unit again, if it was running. */
int snapshot_aux__restart(struct snapshot_aux *aux);

#endif /* __PERF_SNAPSHOT_CAPTURE_AUX_AREA_H */
