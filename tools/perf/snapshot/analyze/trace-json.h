/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_ANALYZE_TRACE_JSON_H
#define __PERF_SNAPSHOT_ANALYZE_TRACE_JSON_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

/* A row of a Trace Event file, and the slices that are open on it, outermost first. */
struct snapshot_track {
	FILE *fp;
	u32 pid, tid;
	u64 time;	/* of the latest begin or end */
	bool begun;	/* that was a begin */
	char **open;
	unsigned int depth, room;
};

void snapshot_trace_json__begin(const struct snapshot_track *top);
void snapshot_trace_json__end(FILE *fp);
void snapshot_trace_json__number(FILE *fp, u64 value);
void snapshot_trace_json__string(FILE *fp, const char *text);

void snapshot_track__event(const struct snapshot_track *track, char phase, const char *name,
			   u64 time);
void snapshot_track__slice(const struct snapshot_track *track, const char *name, u32 tid, u64 from,
			   u64 to);
void snapshot_track__label(const struct snapshot_track *track, const char *what, const char *name);
int snapshot_track__push(struct snapshot_track *track, const char *name, u64 time);
void snapshot_track__pop_to(struct snapshot_track *track, unsigned int depth, u64 time);
void snapshot_track__exit(struct snapshot_track *track, u64 time);

#endif /* __PERF_SNAPSHOT_ANALYZE_TRACE_JSON_H */
