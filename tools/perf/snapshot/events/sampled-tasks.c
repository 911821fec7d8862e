// SPDX-License-Identifier: GPL-2.0
/* Finding out when a window begins and ends, and who is in it. */
#include <errno.h>

#include "snapshot/ring/repair.h"
#include "snapshot/ring/window.h"
#include "snapshot/events/sampled-tasks.h"
#include "snapshot/events/stamp.h"

static int see(struct hashmap *sampled, u32 id, u32 pid, u64 first, u64 last)
{
	struct snapshot_sampled_task *task = snapshot_sampled_tasks__add(sampled, id);

	if (!task)
		return -ENOMEM;

	task->moved |= task->last_seen && task->pid != pid;
	task->is_process |= id == pid;
	task->pid = pid;
	task->first_seen = task->last_seen ? min(task->first_seen, first) : first;
	task->last_seen = max(task->last_seen, last);
	return 0;
}

static int see_run(struct hashmap *sampled, struct snapshot_sample_start task,
		   const struct snapshot_extent *run)
{
	if (!sampled || !run->records)
		return 0;

	return see(sampled, task.tid, task.pid, run->first, run->last) ?:
	       see(sampled, task.pid, task.pid, run->first, run->last);
}

int snapshot_window__survey(struct snapshot_window *window, struct evlist *evlist,
			    struct hashmap *sampled, u64 from)
{
	size_t offset = snapshot_sample_start__offset(evlist);
	struct snapshot_extent extent = { }, run = { };
	struct snapshot_sample_start task = { };
	union perf_event *event;

	/* Records come in runs of one task, and a run needs only one look-up. */
	snapshot_window__for_each(window, event) {
		struct snapshot_sample_start stamp = snapshot_record__quick_stamp(evlist, offset,
										  event);

		__builtin_prefetch((void *)event + 4096);
		__builtin_prefetch((void *)event + 4096 + 64);
		if (unlikely(!stamp.time || event->header.type == SNAPSHOT_RECORD_UNPARSED)) {
			extent.losses = true;
			continue;
		}
		if (stamp.tid != task.tid || stamp.pid != task.pid) {
			if (see_run(sampled, task, &run))
				return -ENOMEM;
			run = (struct snapshot_extent){ };
			task = stamp;
		}

		if (stamp.time >= from)
			snapshot_extent__add(&run, stamp.time);
		snapshot_extent__add(&extent, stamp.time);
		extent.disorder = max(extent.disorder, extent.last - stamp.time);
		extent.losses |= snapshot_record__is_loss(event);
	}
	window->extent = extent;
	return see_run(sampled, task, &run);
}
