// SPDX-License-Identifier: GPL-2.0
/*
 * What the throttled trigger makes of its readings. Real cgroups seldom end two waits between two
 * looks, so the reader here answers from a table. That is why this is not linked into perf.
 */
#include <stdio.h>
#include <string.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "snapshot/trigger/throttle.h"

#define TASKS		8
#define THRESHOLD	(50 * NSEC_PER_MSEC)
#define PERIOD		(100 * NSEC_PER_MSEC)

static struct snapshot_quota_reader {
	struct snapshot_quota quotas[TASKS + 1];	/* of each tid's cgroup */
	struct snapshot_quota_reading answers[2 * TASKS];
	unsigned int nr_asked, nr_received;
} table;

int verbose;

int eprintf(int level, int var, const char *fmt, ...)
{
	return printf("# %s", fmt);
}

struct snapshot_quota_reader *snapshot_quota_reader__new(void)
{
	memset(&table, 0, sizeof(table));
	return &table;
}

void snapshot_quota_reader__delete(struct snapshot_quota_reader *reader)
{
}

bool snapshot_quota_reader__ask(struct snapshot_quota_reader *reader, u32 tid, u64 since,
				u64 until)
{
	struct snapshot_quota_reading *answer = &reader->answers[reader->nr_asked++];

	*answer = (struct snapshot_quota_reading){ tid, since, until, 1, { reader->quotas[tid] } };
	answer->quotas[0].len = sprintf(answer->cgroup, "/%u", tid);
	return true;
}

bool snapshot_quota_reader__receive(struct snapshot_quota_reader *reader,
				    struct snapshot_quota_reading *reading)
{
	if (reader->nr_received == reader->nr_asked)
		return false;

	*reading = reader->answers[reader->nr_received++];
	return true;
}

/* All tasks wait at once. Returns how many are found overdue, each by its own cgroup. */
static unsigned int count_blamed(bool moved)
{
	struct snapshot_throttle throttle = { };
	struct snapshot_overdue overdue[TASKS];
	unsigned int nr = 0, nr_blamed = 0;
	char own[16];

	snapshot_throttle__init(&throttle, THRESHOLD);
	for (u32 tid = 1; tid <= TASKS; tid++) {
		struct snapshot_quota *quota = &table.quotas[tid];
		const struct snapshot_opening wait = { .tid = tid, .time = 1 };

		*quota = (struct snapshot_quota){ .counts.period = PERIOD, .inode = tid };
		snapshot_throttle__suspect(&throttle, &wait);
		quota->counts.throttled += THRESHOLD;
		quota->inode += moved ? TASKS : 0;
		snapshot_throttle__runs(&throttle, tid, PERIOD);
	}

	while (nr < TASKS && snapshot_throttle__expire(&throttle, PERIOD, &overdue[nr]))
		nr++;
	for (unsigned int i = 0; i < nr; i++) {
		const u32 tid = overdue[i].begin.tid;

		sprintf(own, "/%u", tid);
		nr_blamed += !strcmp(snapshot_throttle__cgroup(&throttle, tid), own);
	}
	snapshot_throttle__clear(&throttle);
	snapshot_throttle__exit(&throttle);
	return nr_blamed;
}

static bool report(bool passed, const char *description)
{
	printf("%s - %s\n", passed ? "ok" : "not ok", description);
	return passed;
}

int main(void)
{
	bool passed;

	passed = report(count_blamed(false) == TASKS,
			"threads that are throttled at once each have their own cgroup named");
	passed &= report(!count_blamed(true),
			 "the counter of a cgroup that a thread moves to is not taken for a wait");
	return !passed;
}
