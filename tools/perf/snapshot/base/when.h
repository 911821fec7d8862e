/* SPDX-License-Identifier: GPL-2.0 */
/* Times of day, as people paste them from logs and alerts. All are nanoseconds since 1970. */
#ifndef __PERF_SNAPSHOT_BASE_WHEN_H
#define __PERF_SNAPSHOT_BASE_WHEN_H

#include <stdbool.h>
#include <linux/types.h>

/* "03:12" is a whole minute, and "yesterday" a whole day. */
struct snapshot_when {
	u64 from, to;
	u64 named;	/* the instant that it names, for the end of a range */
	bool twice;	/* the clocks went back, and this is the second time that they showed it */
};

/*
 * What the text leaves out, such as the day, is that which makes it the last such time up to
 * @latest. "yesterday" and "ago" count from @now. Returns whether the text is a time.
 */
bool snapshot_when__parse(struct snapshot_when *when, const char *text, u64 now, u64 latest);

/* The same, by the clock. An error is reported, and names @option. */
int snapshot_parse_when(const char *option, const char *text, u64 latest,
			struct snapshot_when *when);

/*
 * Likewise for the two ends of a range, of which either may be NULL. An end that lacks its day is
 * the first such time after the start.
 */
int snapshot_parse_range(const char *since_option, const char *since, const char *until_option,
			 const char *until, u64 latest, struct snapshot_when *range);

struct snapshot_date {
	char s[48];
};

/* In the reader's own zone, as the logs that it is compared with are. */
struct snapshot_date snapshot_local_text(u64 wall_time);

/* Likewise, but as one word of ISO 8601, for a command. */
struct snapshot_date snapshot_iso_text(u64 wall_time);

/* In ISO 8601 and UTC. */
struct snapshot_date snapshot_utc_text(u64 wall_time);

#endif /* __PERF_SNAPSHOT_BASE_WHEN_H */
