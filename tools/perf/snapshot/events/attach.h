/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_EVENTS_ATTACH_H
#define __PERF_SNAPSHOT_EVENTS_ATTACH_H

#include "snapshot/base/id-map.h"
#include "snapshot/events/configure.h"

/*
 * Attaching to processes whose threads come and go. List the threads, open the
 * events, and ask whether to close them and start again.
 */
struct snapshot_attach {
	struct snapshot_events *events;
	struct hashmap listed;	/* the tids, as keys */
	unsigned int tries;
	u64 started;
};

void snapshot_attach__init(struct snapshot_attach *attach, struct snapshot_events *events);
void snapshot_attach__exit(struct snapshot_attach *attach);
void snapshot_attach__list(struct snapshot_attach *attach);
bool snapshot_attach__again(struct snapshot_attach *attach);

#endif /* __PERF_SNAPSHOT_EVENTS_ATTACH_H */
