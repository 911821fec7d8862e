// SPDX-License-Identifier: GPL-2.0
/* What the two tables of a duration trigger share. */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <perf/event.h>

#include "snapshot/trigger/durations.h"

/* A sample with strings can take a page, and so only this many get to keep one. */
#define LARGE_MAX	1024
#define LARGE		256

void snapshot_opening__store(struct snapshot_opening *to, const struct snapshot_opening *from,
			     size_t nr_open)
{
	size_t size = from->sample ? from->sample->header.size : 0;

	free(to->sample);
	*to = *from;
	to->sample = size && (size <= LARGE || nr_open <= LARGE_MAX) ? malloc(size) : NULL;
	if (to->sample)
		memcpy(to->sample, from->sample, size);
}

struct snapshot_overdue snapshot_opening__expire(struct snapshot_opening *opening, u64 threshold)
{
	const struct snapshot_overdue overdue = { *opening, opening->time + threshold, threshold };

	opening->sample = NULL;
	return overdue;
}

void snapshot_durations__add(struct snapshot_durations *durations, u64 began, u64 ended, bool late)
{
	u64 *times = durations->late[durations->nr_late % ARRAY_SIZE(durations->late)];

	if (ended > began)
		durations->longest = max(durations->longest, ended - began);
	if (!late)
		return;

	times[0] = began;
	times[1] = ended;
	times[2] = durations->tid;
	durations->nr_late++;
}

u64 snapshot_durations__end_of(const struct snapshot_durations *durations, u64 began, u64 *tid)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(durations->late); i++) {
		if (durations->late[i][0] != began)
			continue;

		*tid = durations->late[i][2];
		return durations->late[i][1];
	}
	return 0;
}
