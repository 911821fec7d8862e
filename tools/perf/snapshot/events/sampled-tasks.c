// SPDX-License-Identifier: GPL-2.0
/* Finding out when a window begins and ends, and who is in it. */
#include <errno.h>

#include "snapshot/ring/window.h"
#include "snapshot/events/sampled-tasks.h"
#include "snapshot/events/stamp.h"

static int appear(struct hashmap *sampled, struct snapshot_sample_start stamp)
{
	struct snapshot_sampled_task *thread, *process;

	if (!sampled)
		return 0;

	thread = snapshot_sampled_tasks__add(sampled, stamp.tid);
	process = snapshot_sampled_tasks__add(sampled, stamp.pid);
	if (!thread || !process)
		return -ENOMEM;

	thread->last_seen = max(thread->last_seen, stamp.time);
	process->last_seen = max(process->last_seen, stamp.time);
	return 0;
}

int snapshot_window__survey(struct snapshot_window *window, struct evlist *evlist,
			    struct hashmap *sampled)
{
	size_t offset = snapshot_sample_start__offset(evlist);
	struct snapshot_extent extent = { };
	struct snapshot_sample_start run = { };
	union perf_event *event;

	/* Records come in runs of one task, and only a run's last needs looking up. */
	snapshot_window__for_each(window, event) {
		struct snapshot_sample_start stamp = snapshot_record__quick_stamp(evlist, offset,
										  event);

		__builtin_prefetch((void *)event + 4096);
		__builtin_prefetch((void *)event + 4096 + 64);
		if (extent.records && (stamp.tid != run.tid || stamp.pid != run.pid) &&
		    appear(sampled, run))
			return -ENOMEM;

		run = stamp;
		snapshot_extent__add(&extent, stamp.time);
		extent.losses |= snapshot_record__is_loss(event);
	}
	window->extent = extent;
	return extent.records ? appear(sampled, run) : 0;
}
