// SPDX-License-Identifier: GPL-2.0
/*
 * How much of a wait for a CPU was due to a quota.
 *
 * The kernel has no tracepoint for throttling, and adds to a cgroup's throttled time only
 * when it lets the cgroup run again. So that counter is read early in a wait and at its end.
 *
 * A cgroup is unthrottled in each period, so a threshold of a period or more is for the sum of
 * the waits in periods that follow one another.
 */
#include <linux/string.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "snapshot/trigger/throttle.h"

/* A reading costs several file reads, so only a wait that has lasted this long gets one. */
#define SUSPECT_NS	(10 * NSEC_PER_MSEC)
#define HUNG_NS		(2ULL * NSEC_PER_SEC)

struct waiter {
	u64 waiting_since;		/* 0 unless a reading is due at this wait's end */
	u64 read_for;			/* the start of the wait that @before is of */
	struct snapshot_quota before[SNAPSHOT_QUOTAS_MAX];
	unsigned int nr_before;
	u64 held, first, last;	/* the throttled time so far, and its first and last instant */
};

u64 snapshot_throttle__init(struct snapshot_throttle *throttle, u64 threshold)
{
	throttle->threshold = threshold;
	snapshot_id_map__init(&throttle->threads);
	throttle->reader = snapshot_quota_reader__new();
	/* Half the threshold leaves time for the first reading before the wait ends. */
	return throttle->reader ? min_t(u64, threshold / 2, SUSPECT_NS) : 0;
}

void snapshot_throttle__exit(struct snapshot_throttle *throttle)
{
	snapshot_quota_reader__delete(throttle->reader);
	for (unsigned int i = 0; i < SNAPSHOT_OVERDUE_MAX; i++)
		free(throttle->culprits[i].cgroup);
}

const char *snapshot_throttle__cgroup(const struct snapshot_throttle *throttle, u32 tid)
{
	for (unsigned int i = 1; i <= SNAPSHOT_OVERDUE_MAX; i++) {
		const struct snapshot_throttle_culprit *culprit =
			&throttle->culprits[(throttle->nr_culprits - i) % SNAPSHOT_OVERDUE_MAX];

		if (culprit->tid == tid && culprit->cgroup)
			return culprit->cgroup;
	}
	return "a cgroup";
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

/* If the queue is full the wait is skipped, since those in it show the throttling. */
void snapshot_throttle__suspect(struct snapshot_throttle *throttle,
				const struct snapshot_opening *wait)
{
	struct waiter *thread;

	if (!snapshot_quota_reader__ask(throttle->reader, wait->tid, wait->time, 0))
		return;

	throttle->nr_asked++;
	thread = snapshot_id_map__findnew(&throttle->threads, wait->tid, sizeof(*thread));
	if (thread)
		thread->waiting_since = wait->time;
}

void snapshot_throttle__runs(struct snapshot_throttle *throttle, u32 tid, u64 time)
{
	struct waiter *thread = snapshot_id_map__find(&throttle->threads, tid);

	if (!thread || !thread->waiting_since)
		return;

	throttle->nr_asked += snapshot_quota_reader__ask(throttle->reader, tid,
							 thread->waiting_since, time);
	thread->waiting_since = 0;
}

static void remember(struct waiter *thread, const struct snapshot_quota_reading *reading)
{
	thread->read_for = reading->since;
	thread->nr_before = reading->nr;
	memcpy(thread->before, reading->quotas, sizeof(thread->before));
}

/* Returns the time that was throttled, and cuts the path to the cgroup with the most of it. */
static u64 held_back(const struct waiter *thread, struct snapshot_quota_reading *after, u64 *period)
{
	size_t len = 0;
	u64 held = 0;

	for (unsigned int i = 0; i < thread->nr_before && i < after->nr; i++) {
		const struct snapshot_cpu_quota *counts = &after->quotas[i].counts;

		/* The thread may have been moved to another cgroup meanwhile. */
		if (thread->before[i].inode != after->quotas[i].inode ||
		    counts->throttled <= thread->before[i].counts.throttled + held)
			continue;

		held = counts->throttled - thread->before[i].counts.throttled;
		*period = counts->period;
		len = after->quotas[i].len;
	}
	after->cgroup[len] = '\0';
	/* The counter is for the whole cgroup, so it can grow by more than this thread waited. */
	return min(held, after->until - after->since);
}

static bool is_overdue(struct snapshot_throttle *throttle, struct waiter *thread,
		       struct snapshot_quota_reading *after, struct snapshot_overdue *overdue)
{
	struct snapshot_throttle_culprit *culprit;
	u64 period = 0;
	const u64 held = held_back(thread, after, &period);

	if (!held)
		return false;

	/* Waits add up only over adjoining periods, and for a threshold of a period or more. */
	if (!thread->held || throttle->threshold < period || after->since > thread->last + period) {
		thread->held = 0;
		thread->first = after->since;
	}
	thread->held += held;
	thread->last = after->until;
	throttle->longest = max(throttle->longest, thread->held);
	if (thread->held < throttle->threshold)
		return false;

	*overdue = (struct snapshot_overdue){
		{ .tid = after->tid, .time = thread->first }, after->until, thread->held,
	};
	culprit = &throttle->culprits[throttle->nr_culprits++ % SNAPSHOT_OVERDUE_MAX];
	free(culprit->cgroup);
	culprit->tid = after->tid;
	culprit->cgroup = strdup(*after->cgroup ? after->cgroup : "/");
	thread->held = 0;
	return true;
}

/* The reader cannot report that it hangs, so its silence is timed here. */
static void warn_if_hung(struct snapshot_throttle *throttle, u64 now)
{
	if (!throttle->nr_asked || !throttle->silent_since) {
		throttle->silent_since = now;
	} else if (now > throttle->silent_since + HUNG_NS && !throttle->warned) {
		pr_warning("--snapshot-on throttled: a cgroup's files do not answer, so no throttling is seen until they do\n");
		throttle->warned = true;
	}
}

bool snapshot_throttle__expire(struct snapshot_throttle *throttle, u64 now,
			       struct snapshot_overdue *overdue)
{
	struct snapshot_quota_reading reading;

	while (throttle->nr_asked && snapshot_quota_reader__receive(throttle->reader, &reading)) {
		struct waiter *thread = snapshot_id_map__find(&throttle->threads, reading.tid);

		throttle->nr_asked--;
		throttle->silent_since = now;
		if (!thread)
			continue;

		/* With no quota above it, the task needs no second reading. */
		if (!reading.nr)
			snapshot_throttle__forget(throttle, reading.tid);
		else if (!reading.until)
			remember(thread, &reading);
		else if (thread->read_for == reading.since &&
			 is_overdue(throttle, thread, &reading, overdue))
			return true;
	}
	warn_if_hung(throttle, now);
	return false;
}
