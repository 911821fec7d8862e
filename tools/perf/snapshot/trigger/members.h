/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Telling the tasks that are recorded from the rest, for the triggers whose events are of
 * the whole machine. Callers hold the trigger thread's lock.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_MEMBERS_H
#define __PERF_SNAPSHOT_TRIGGER_MEMBERS_H

#include "snapshot/base/cgroup.h"
#include "snapshot/base/task.h"

struct perf_record_fork;
struct snapshot_events;

/* What is known of who is recorded. */
struct snapshot_members {
	const struct snapshot_events *events;
	unsigned long *known;	/* a bit for each tid; NULL if all tasks are recorded */
	unsigned long *recorded;		/* the answer, where it is known */
	char *cgroup;				/* the directory of -G, or NULL */
	struct snapshot_hierarchy hierarchy;	/* the hierarchy that has @cgroup */
	u64 born;				/* when the recorder started, as /proc has it */
	bool inherits;				/* the children of a task are recorded too */
};

/* Begin with the target of the open @events. snapshot_members__exit() is due in any case. */
int snapshot_members__init(struct snapshot_members *members, const struct snapshot_events *events);

void snapshot_members__exit(struct snapshot_members *members);

/* Act on a FORK or an EXIT. */
void snapshot_members__follow(struct snapshot_members *members,
			      const struct perf_record_fork *task);

/* Call this when FORK or EXIT records were lost. */
void snapshot_members__invalidate(struct snapshot_members *members);

/*
 * Whether a task is recorded. With @afresh, do not rely on the cgroup that it was last found in.
 * /proc is read the first time.
 */
bool snapshot_members__has(struct snapshot_members *members, u32 tid, bool afresh);

/* Whether a CPU is recorded. */
bool snapshot_members__on(const struct snapshot_members *members, int cpu);

#endif /* __PERF_SNAPSHOT_TRIGGER_MEMBERS_H */
