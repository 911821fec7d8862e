/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-probes thread, which keeps the triggers' probes in the files that their paths
 * lead to. It has the probes from its start to its stop, and may wait on those files. The
 * main thread calls these.
 */
#ifndef __PERF_SNAPSHOT_RECORD_DEPLOY_H
#define __PERF_SNAPSHOT_RECORD_DEPLOY_H

#include "snapshot/record/hotplug.h"

struct snapshot_followed;
struct snapshot_trigger;

struct snapshot_deploys {
	struct snapshot_thread thread;
	/* Opens and closes events, and leads to the recorder's other parts. */
	struct snapshot_hotplug *hotplug;
	/* Each point that has probes, with an END before its BEGIN. */
	struct snapshot_followed *points;
	unsigned int nr_points;
};

/* Start the thread, if there is a probe. @hotplug has been started. */
int snapshot_deploys__start(struct snapshot_deploys *deploys, struct snapshot_hotplug *hotplug,
			    const struct list_head *triggers);

/*
 * End the thread and close its events. Returns false if it hangs: nothing that it uses may then be
 * freed.
 */
bool snapshot_deploys__stop(struct snapshot_deploys *deploys);

/* Turn a trigger off for good, and close its events. The thread takes its probes out soon. */
void snapshot_deploys__remove(struct snapshot_hotplug *hotplug, struct snapshot_trigger *trigger);

/* Why a trigger does not see the file at its path, or NULL if it does. */
const char *snapshot_deploys__problem(const struct snapshot_deploys *deploys,
				      const struct snapshot_trigger *trigger);

#endif /* __PERF_SNAPSHOT_RECORD_DEPLOY_H */
