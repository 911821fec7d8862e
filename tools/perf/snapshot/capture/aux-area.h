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
#include "snapshot/capture/aux-pause.h"
#include "snapshot/capture/snapshot.h"

struct evlist;
struct record_opts;
struct snapshot_backend;

/**
 * struct snapshot_aux - Those areas
 * @itr: NULL if there is no trace unit
 * @evlist: the recorded events
 * @rings: that they hang off. The sideband reads them.
 * @area_size: of each
 * @snapshot_size: the most to take from each
 * @areas: their mappings
 * @pause: triggers that stop the unit
 * @was_enabled: when it was last stopped
 */
struct snapshot_aux {
	struct auxtrace_record *itr;
	struct evlist *evlist;
	struct snapshot_rings rings;
	size_t area_size, snapshot_size;
	struct list_head areas;
	struct snapshot_aux_pause pause;
	bool was_enabled;
};

/**
 * snapshot_aux__init() - set it up, with no area yet
 * @aux: the AUX areas
 * @itr: the trace unit, or NULL
 * @evlist: the recorded events
 * @opts: perf record's options
 * @clock: the events' clock
 *
 * Return: 0, or a negative errno.
 */
int snapshot_aux__init(struct snapshot_aux *aux, struct auxtrace_record *itr,
		       struct evlist *evlist, const struct record_opts *opts,
		       const struct snapshot_clock *clock);

/**
 * snapshot_aux__exit() - unmap all
 * @aux: the AUX areas
 */
void snapshot_aux__exit(struct snapshot_aux *aux);

/**
 * snapshot_aux__map() - map the areas
 * @aux: the AUX areas
 * @backend: is told of the unit's events
 *
 * Those must be attached to their rings.
 *
 * Return: 0, or a negative errno.
 */
int snapshot_aux__map(struct snapshot_aux *aux, struct snapshot_backend *backend);

/**
 * snapshot_aux__stop() - stop the unit
 * @aux: the AUX areas
 *
 * Return: 0, or a negative errno.
 */
int snapshot_aux__stop(struct snapshot_aux *aux);

/**
 * snapshot_aux__copy() - copy the areas, while the unit is stopped
 * @aux: the AUX areas
 * @windows: gets one for each area that is not empty
 *
 * Return: 0, or a negative errno.
 */
int snapshot_aux__copy(struct snapshot_aux *aux, struct list_head *windows);

/**
 * snapshot_aux__restart() - start the unit again, if it was running
 * @aux: the AUX areas
 *
 * Return: 0, or a negative errno.
 */
int snapshot_aux__restart(struct snapshot_aux *aux);

#endif /* __PERF_SNAPSHOT_CAPTURE_AUX_AREA_H */
