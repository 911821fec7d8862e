/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Configuring the events: which list each is in, its rate, and where its sideband goes.
 * The main thread does that before the others start, and they only read the lists.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_CONFIGURE_H
#define __PERF_SNAPSHOT_EVENTS_CONFIGURE_H

#include <linux/perf_event.h>

#include "util/strbuf.h"
#include "snapshot/base/clock.h"
#include "snapshot/events/packed-switches.h"

struct evlist;
struct evsel;
struct perf_thread_map;
struct record_opts;
struct snapshot_options;
struct snapshot_plan;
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
	struct target *target;			/* what they follow */
	struct strbuf anchors;			/* see anchor.c */
	/* Data mappings are tracked, but no sample has an address in one. */
	bool data_only_to_unwind;
	bool inherits;				/* the children of the target are recorded too */
	u64 victim_id;	/* the id of the synthetic event for the victim's stack, or 0 */
	struct snapshot_switch_formats switches;	/* what packed switches are made into */
	pid_t helper;	/* the process whose hits are left out along with the recorder's, or 0 */
};

#define snapshot_events__for_each(events, list, evsel)			\
	for (list = 0; list < SNAPSHOT_NR_LISTS; list++)		\
		evlist__for_each_entry((events)->lists[list], evsel)

/*
 * Make the lists and set the attrs. @evlist is perf record's, and becomes the recorded list. The
 * workload, if there is one, must have been forked.
 */
int snapshot_events__configure(struct snapshot_events *events, struct evlist *evlist,
			       struct record_opts *opts, const struct snapshot_options *options,
			       struct snapshot_plan *plan, const struct snapshot_clock *clock);

/* Give all lists a copy of @threads. Events must be closed. Without memory a list is unchanged. */
void snapshot_events__set_threads(struct snapshot_events *events, struct perf_thread_map *threads);

/* Lower the default rate of a ring group until its rings hold what is promised. */
void snapshot_events__set_rate(struct snapshot_events *events, unsigned int group,
			       size_t ring_size);

/* Close all events. The recorded events are closed, but remain their owner's to delete. */
void snapshot_events__exit(struct snapshot_events *events);

#endif /* __PERF_SNAPSHOT_EVENTS_CONFIGURE_H */
