/* SPDX-License-Identifier: GPL-2.0 */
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

/* The AUX areas of a trace unit. Each hangs off a forward ring of its own. */
struct snapshot_aux {
	struct auxtrace_record *itr;	/* NULL if there is no trace unit */
	struct evlist *evlist;
	struct snapshot_rings rings;
	size_t area_size, snapshot_size;
	struct list_head areas;
	struct snapshot_aux_pause pause;
	bool was_enabled;
};

int snapshot_aux__init(struct snapshot_aux *aux, struct auxtrace_record *itr,
		       struct evlist *evlist, const struct record_opts *opts,
		       const struct snapshot_clock *clock);
void snapshot_aux__exit(struct snapshot_aux *aux);
int snapshot_aux__map(struct snapshot_aux *aux, struct snapshot_backend *backend);

int snapshot_aux__stop(struct snapshot_aux *aux);
int snapshot_aux__copy(struct snapshot_aux *aux, struct list_head *windows);
int snapshot_aux__restart(struct snapshot_aux *aux);

#endif /* __PERF_SNAPSHOT_CAPTURE_AUX_AREA_H */
