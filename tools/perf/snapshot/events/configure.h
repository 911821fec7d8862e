/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_EVENTS_CONFIGURE_H
#define __PERF_SNAPSHOT_EVENTS_CONFIGURE_H

#include <linux/perf_event.h>

#include "util/strbuf.h"
#include "snapshot/base/clock.h"

struct evlist;
struct evsel;
struct perf_thread_map;
struct record_opts;
struct snapshot_options;
struct target;

enum snapshot_list {
	SNAPSHOT_TRACKING,	/* one dummy, for the task history */
	SNAPSHOT_RECORDED,	/* perf record's own list: the events in the file */
	SNAPSHOT_TIMED,		/* the BEGINs and ENDs of duration triggers */
	SNAPSHOT_NR_LISTS,
};

/* Every event that the recorder opens, in the order that it does. */
struct snapshot_events {
	struct evlist *lists[SNAPSHOT_NR_LISTS];
	struct target *target;
	struct strbuf anchors;	/* see anchor.c */
};

#define snapshot_events__for_each(events, list, evsel)			\
	for (list = 0; list < SNAPSHOT_NR_LISTS; list++)		\
		evlist__for_each_entry((events)->lists[list], evsel)

int snapshot_events__configure(struct snapshot_events *events, struct evlist *evlist,
			       struct record_opts *opts, struct snapshot_options *options,
			       const struct snapshot_clock *clock);
void snapshot_events__set_threads(struct snapshot_events *events, struct perf_thread_map *threads);
void snapshot_events__set_rate(struct snapshot_events *events, size_t ring_size);
void snapshot_events__exit(struct snapshot_events *events);

#endif /* __PERF_SNAPSHOT_EVENTS_CONFIGURE_H */
