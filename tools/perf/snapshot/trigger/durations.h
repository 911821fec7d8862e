/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the two tables of a duration trigger share: how a duration begins, how it is
 * reported when it is overdue, and what is kept once it has ended. For the trigger thread
 * only.
 */
#ifndef __PERF_SNAPSHOT_TRIGGER_DURATIONS_H
#define __PERF_SNAPSHOT_TRIGGER_DURATIONS_H

#include <stdbool.h>
#include <linux/types.h>

#define SNAPSHOT_OVERDUE_MAX	64

union perf_event;

/* The beginning of a duration. */
struct snapshot_opening {
	u32 pid;			/* 0 if it is not known */
	u32 tid;
	u64 time;			/* in the events' clock */
	/* The BEGIN's, or NULL. Whoever stores an opening has a copy of its own. */
	union perf_event *sample;
};

/* A thread that is late. */
struct snapshot_overdue {
	struct snapshot_opening begin;	/* whoever takes this frees its sample */
	u64 deadline;
	u64 lasted;			/* how long it had lasted at @deadline */
};

/* The durations that have ended. */
struct snapshot_durations {
	u64 longest;
	/* When the last few that were overdue began and ended, and in which thread. */
	u64 late[128][3];
	unsigned int nr_late;	/* how many have ever been put in @late */
	u32 tid;		/* of the sample at hand, for the owner to set */
};

/*
 * Keep an opening in place of an earlier one, or of zeroes. If @nr_open is very high, large
 * samples are left out.
 */
void snapshot_opening__store(struct snapshot_opening *to, const struct snapshot_opening *from,
			     size_t nr_open);

/* Report a stored opening as overdue. The report takes over its sample. */
struct snapshot_overdue snapshot_opening__expire(struct snapshot_opening *opening, u64 threshold);

/* Note one that has ended. It is @late if it was reported as overdue. */
void snapshot_durations__add(struct snapshot_durations *durations, u64 began, u64 ended, bool late);

/* When the overdue duration that started at @began ended, or 0. @tid gets the ending thread. */
u64 snapshot_durations__end_of(const struct snapshot_durations *durations, u64 began, u64 *tid);

#endif /* __PERF_SNAPSHOT_TRIGGER_DURATIONS_H */
