// SPDX-License-Identifier: GPL-2.0
/*
 * Telling the tasks that are recorded from the rest.
 *
 * A task is recorded if the one that forked it was. Where that FORK was not seen, its
 * parents in /proc decide, and they do not if it is older than the recorder.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/bitmap.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "util/cgroup.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/target.h"
#include "util/thread_map.h"
#include "snapshot/base/fd-path.h"
#include "snapshot/events/configure.h"
#include "snapshot/trigger/members.h"

/* PID_MAX_LIMIT. Only the pages of the pids in use are ever touched. */
#define TIDS		(4U * 1024 * 1024)
#define ANCESTORS_MAX	64

static bool set(struct snapshot_members *members, u32 tid, bool recorded)
{
	__set_bit(tid, members->known);
	if (recorded)
		__set_bit(tid, members->recorded);
	else
		__clear_bit(tid, members->recorded);
	return recorded;
}

static bool is_in_cgroup(const struct snapshot_members *members, const char *dir)
{
	size_t len = strlen(members->cgroup);

	return !strncmp(dir, members->cgroup, len) && (!dir[len] || dir[len] == '/');
}

static bool descends(struct snapshot_members *members, u32 tid, int depth)
{
	u32 parent;

	if (!tid || tid >= TIDS || depth == ANCESTORS_MAX)
		return false;
	if (test_bit(tid, members->known))
		return test_bit(tid, members->recorded);
	if (!members->inherits || snapshot_task__stat(tid, SNAPSHOT_STAT_STARTTIME) < members->born)
		return set(members, tid, false);

	parent = snapshot_task__process(tid);
	if (parent == tid)
		parent = snapshot_task__stat(tid, SNAPSHOT_STAT_PARENT);
	return set(members, tid, descends(members, parent, depth + 1));
}

bool snapshot_members__has(struct snapshot_members *members, u32 tid, bool afresh)
{
	char dir[PATH_MAX];

	if (!members->known)
		return true;
	if (!members->cgroup || !tid || tid >= TIDS)
		return descends(members, tid, 0);

	if ((afresh || !test_bit(tid, members->known)) &&
	    snapshot_hierarchy__dir(&members->hierarchy, tid, dir))
		set(members, tid, is_in_cgroup(members, dir));
	return test_bit(tid, members->recorded);
}

/* A thread that calls exec takes its leader's tid, and /proc cannot vouch for a target. */
static bool outlives_exit(const struct snapshot_members *members,
			  const struct perf_record_fork *task)
{
	struct perf_evlist *recorded = evlist__core(members->events->lists[SNAPSHOT_RECORDED]);

	return task->tid == task->pid &&
	       (members->cgroup || (test_bit(task->tid, members->recorded) &&
				    thread_map__has(recorded->threads, task->tid)));
}

void snapshot_members__follow(struct snapshot_members *members,
			      const struct perf_record_fork *task)
{
	if (!members->known || task->tid >= TIDS)
		return;

	/* A new task is often moved to its cgroup, so that is looked up when it is needed. */
	if (task->header.type == PERF_RECORD_FORK && !members->cgroup) {
		set(members, task->tid, members->inherits && descends(members, task->ptid, 0));
	} else if (task->header.type == PERF_RECORD_FORK || !outlives_exit(members, task)) {
		set(members, task->tid, false);
		__clear_bit(task->tid, members->known);
	}
}

void snapshot_members__invalidate(struct snapshot_members *members)
{
	for (size_t i = 0; members->known && i < BITS_TO_LONGS(TIDS); i++) {
		/* The test avoids writing to pages that were never touched. */
		if (members->known[i])
			members->known[i] &= members->recorded[i];
	}
}

bool snapshot_members__on(const struct snapshot_members *members, int cpu)
{
	struct perf_evlist *recorded = evlist__core(members->events->lists[SNAPSHOT_RECORDED]);

	return !members->events->target->cpu_list ||
	       perf_cpu_map__has(recorded->user_requested_cpus, (struct perf_cpu){ cpu });
}

/* Triggers are in the cgroup of the first event that is recorded. */
static int find_cgroup(struct snapshot_members *members, struct evlist *recorded)
{
	const struct cgroup *cgroup = evlist__first(recorded)->cgrp;

	if (!cgroup || !snapshot_hierarchy__find(&members->hierarchy, "perf_event"))
		return 0;

	members->cgroup = realpath(snapshot_fd_path(cgroup->fd).s, NULL);
	return members->cgroup ? 0 : -ENOMEM;
}

int snapshot_members__init(struct snapshot_members *members, const struct snapshot_events *events)
{
	struct evlist *recorded = events->lists[SNAPSHOT_RECORDED];
	struct perf_thread_map *threads = evlist__core(recorded)->threads;

	*members = (struct snapshot_members){
		.events = events,
		.born = snapshot_task__stat(getpid(), SNAPSHOT_STAT_STARTTIME),
		.inherits = events->inherits,
	};
	if (find_cgroup(members, recorded))
		return -ENOMEM;
	if (!members->cgroup && perf_thread_map__pid(threads, 0) < 0)
		return 0;

	members->known = bitmap_zalloc(TIDS);
	members->recorded = bitmap_zalloc(TIDS);
	if (!members->known || !members->recorded)
		return -ENOMEM;

	for (int i = 0; !members->cgroup && i < perf_thread_map__nr(threads); i++)
		set(members, perf_thread_map__pid(threads, i), true);
	return 0;
}

void snapshot_members__exit(struct snapshot_members *members)
{
	bitmap_free(members->known);
	bitmap_free(members->recorded);
	free(members->cgroup);
}
