// SPDX-License-Identifier: GPL-2.0
/*
 * How much of a wait for a CPU was due to a quota.
 *
 * The kernel has no tracepoint for throttling, and adds to a cgroup's throttled time only
 * when it lets it run again. So that is read early in a wait and at its end.
 *
 * A cgroup is let go in each period. A threshold of a period or more is for the sum of
 * the waits in periods that follow one another.
 */
#include <linux/string.h>
#include <linux/time64.h>

#include "snapshot/trigger/throttle.h"

#define SUSPECT_NS	(10 * NSEC_PER_MSEC)
#define QUOTAS_MAX	4

/* The quotas above a thread, the nearest first. */
struct reading {
	unsigned int nr;
	struct {
		u64 throttled, period;
		size_t len;		/* of its directory's name */
	} quotas[QUOTAS_MAX];
};

struct waiter {
	u64 waiting_since;		/* or 0 */
	struct reading before;
	u64 held, first, last;		/* the sum so far, and from when to when */
};

u64 snapshot_throttle__init(struct snapshot_throttle *throttle, u64 threshold)
{
	throttle->threshold = threshold;
	snapshot_id_map__init(&throttle->threads);
	snapshot_hierarchy__find(&throttle->hierarchy, "cpu");
	return min_t(u64, threshold / 2, SUSPECT_NS);
}

void snapshot_throttle__clear(struct snapshot_throttle *throttle)
{
	snapshot_id_map__clear(&throttle->threads);
}

void snapshot_throttle__forget(struct snapshot_throttle *throttle, u32 tid)
{
	struct waiter *thread;

	if (hashmap__delete(&throttle->threads, tid, NULL, &thread))
		free(thread);
}

/* @own gets the thread's cgroup. */
static struct reading read_quotas(const struct snapshot_hierarchy *hierarchy, u32 tid, char *own)
{
	struct reading reading = { };
	char dir[PATH_MAX];

	if (!snapshot_hierarchy__dir(hierarchy, tid, own))
		return reading;

	strlcpy(dir, own, sizeof(dir));
	do {
		u64 period = snapshot_hierarchy__period(hierarchy, dir);

		if (!period)
			continue;

		reading.quotas[reading.nr].throttled =
			snapshot_hierarchy__throttled(hierarchy, dir);
		reading.quotas[reading.nr].period = period;
		reading.quotas[reading.nr++].len = strlen(dir);
	} while (reading.nr < QUOTAS_MAX && snapshot_hierarchy__up(hierarchy, dir));
	return reading;
}

void snapshot_throttle__suspect(struct snapshot_throttle *throttle,
				const struct snapshot_opening *wait)
{
	char dir[PATH_MAX];
	const struct reading reading = read_quotas(&throttle->hierarchy, wait->tid, dir);
	struct waiter *thread;

	thread = reading.nr ? snapshot_id_map__findnew(&throttle->threads, wait->tid,
						       sizeof(*thread)) : NULL;
	if (thread) {
		thread->waiting_since = wait->time;
		thread->before = reading;
	}
}

/* Returns for how long, and cuts @dir down to the cgroup that was throttled the longest. */
static u64 held_back(const struct reading *before, const struct reading *after, char *dir,
		     u64 *period)
{
	size_t len = 0;
	u64 held = 0;

	for (unsigned int i = 0; i < before->nr && i < after->nr; i++) {
		if (before->quotas[i].len != after->quotas[i].len ||
		    after->quotas[i].throttled <= before->quotas[i].throttled + held)
			continue;

		held = after->quotas[i].throttled - before->quotas[i].throttled;
		*period = after->quotas[i].period;
		len = after->quotas[i].len;
	}
	dir[len] = '\0';
	return held;
}

bool snapshot_throttle__runs(struct snapshot_throttle *throttle, u32 tid, u64 time,
			     struct snapshot_overdue *overdue)
{
	struct waiter *thread = snapshot_id_map__find(&throttle->threads, tid);
	u64 since = thread ? thread->waiting_since : 0, held, period = 0;
	struct reading after;
	char dir[PATH_MAX];

	if (!since)
		return false;

	thread->waiting_since = 0;
	after = read_quotas(&throttle->hierarchy, tid, dir);
	held = min(held_back(&thread->before, &after, dir, &period), time - since);
	if (!held)
		return false;

	if (!thread->held || throttle->threshold < period || since > thread->last + period) {
		thread->held = 0;
		thread->first = since;
	}
	thread->held += held;
	thread->last = time;
	throttle->longest = max(throttle->longest, thread->held);
	if (thread->held < throttle->threshold)
		return false;

	*overdue = (struct snapshot_overdue){ { .tid = tid, .time = thread->first }, time,
					      thread->held };
	strlcpy(throttle->cgroup, dir + strlen(throttle->hierarchy.mount), PATH_MAX);
	if (!*throttle->cgroup)
		strlcpy(throttle->cgroup, "/", PATH_MAX);
	thread->held = 0;
	return true;
}
