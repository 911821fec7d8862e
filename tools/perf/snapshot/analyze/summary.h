/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_ANALYZE_SUMMARY_H
#define __PERF_SNAPSHOT_ANALYZE_SUMMARY_H

#include "util/build-id.h"
#include "util/hashmap.h"
#include "snapshot/analyze/input.h"

struct dso;

struct snapshot_share {
	const char *name;
	u64 samples, bytes;
};

/* A binary that samples hit, and that a report elsewhere or later will not find. */
struct snapshot_unsaved {
	struct dso *dso;
	const char *name;
	char build_id[SBUILD_ID_SIZE];	/* empty if it has none */
	u64 samples;			/* with it anywhere in their stack */
	u64 last_sample;
};

/* What one pass over a file finds. The names belong to its session. */
struct snapshot_summary {
	struct snapshot_input input;
	struct snapshot_share *events;	/* the largest first */
	struct snapshot_unsaved *unsaved;	/* the most hit first */
	unsigned int nr_events, nr_unsaved;
	u64 samples, first, last;
	u64 aux_bytes;

	struct hashmap hits;	/* from a dso to its snapshot_unsaved */
	u64 lost, lost_at_exit;
	event_op3 skip_aux;
};

void snapshot_summary__init(struct snapshot_summary *summary);
int snapshot_summary__read(struct snapshot_summary *summary, const char *path);
void snapshot_summary__exit(struct snapshot_summary *summary);

#endif /* __PERF_SNAPSHOT_ANALYZE_SUMMARY_H */
