/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the names that someone may have meant. A search belongs to one thread. */
#ifndef __PERF_SNAPSHOT_PROBE_NEAREST_H
#define __PERF_SNAPSHOT_PROBE_NEAREST_H

#define SNAPSHOT_NEAREST_MAX	4

/* A search. All but @typed begins as zeroes. */
struct snapshot_nearest {
	const char *typed;			/* the name that was not found */
	char *names[SNAPSHOT_NEAREST_MAX];	/* the nearest so far, in order */
	int distances[SNAPSHOT_NEAREST_MAX];	/* of each */
};

void snapshot_nearest__offer(struct snapshot_nearest *nearest, const char *name);

/* Print the nearest names, if any is near, and end the search. */
void snapshot_nearest__report(struct snapshot_nearest *nearest);

#endif /* __PERF_SNAPSHOT_PROBE_NEAREST_H */
