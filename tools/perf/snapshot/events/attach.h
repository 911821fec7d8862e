/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Attaching to processes whose threads come and go. List the threads, open the events,
 * and ask whether to close them and start again. For the main thread only.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_ATTACH_H
#define __PERF_SNAPSHOT_EVENTS_ATTACH_H

#include "snapshot/base/id-map.h"
#include "snapshot/events/configure.h"

/* One attempt to attach. */
struct snapshot_attach {
	struct snapshot_events *events;
	struct hashmap listed;		/* the tids, as keys */
	unsigned int tries;		/* how often the events have been opened */
	u64 started;			/* when attaching began, by rdclock() */
};

void snapshot_attach__init(struct snapshot_attach *attach, struct snapshot_events *events);
void snapshot_attach__exit(struct snapshot_attach *attach);

/* Give the events the threads that there are now. The events must be closed. */
void snapshot_attach__list(struct snapshot_attach *attach);

/*
 * Look for threads that were born meanwhile, and return whether to start again. Ask as soon as the
 * events are open. On giving up, it warns of those that live on.
 */
bool snapshot_attach__again(struct snapshot_attach *attach);

#endif /* __PERF_SNAPSHOT_EVENTS_ATTACH_H */
