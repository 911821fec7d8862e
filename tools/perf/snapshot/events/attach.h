/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Attaching to processes whose threads come and go. List the threads, open the events,
 * and ask whether to close them and start again. For the main thread only.
 */
#ifndef __PERF_SNAPSHOT_EVENTS_ATTACH_H
#define __PERF_SNAPSHOT_EVENTS_ATTACH_H

#include "snapshot/base/id-map.h"
#include "snapshot/events/configure.h"

/**
 * struct snapshot_attach - One attempt to attach
 * @events: the recorder's
 * @listed: the tids, as keys
 * @tries: how often they have been opened
 * @started: when, by rdclock()
 */
struct snapshot_attach {
	struct snapshot_events *events;
	struct hashmap listed;
	unsigned int tries;
	u64 started;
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
