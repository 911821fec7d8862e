/* SPDX-License-Identifier: GPL-2.0 */
/* Writing the Trace Event format. The readers have one thread. */
#ifndef __PERF_SNAPSHOT_ANALYZE_TRACE_JSON_H
#define __PERF_SNAPSHOT_ANALYZE_TRACE_JSON_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

/* A row of the file. */
struct snapshot_track {
	FILE *fp;
	u32 pid;		/* the row's group */
	u32 tid;		/* the row */
	u64 time;		/* of the latest begin or end */
	bool begun;		/* that was a begin */
	char **open;		/* the names of its open slices, outermost first */
	unsigned int depth;	/* how many */
	unsigned int room;	/* in @open */
};

/* The group of @top is shown first. */
void snapshot_trace_json__begin(const struct snapshot_track *top);

void snapshot_trace_json__end(FILE *fp);
void snapshot_trace_json__number(FILE *fp, u64 value);
void snapshot_trace_json__string(FILE *fp, const char *text);

/* Begin an event. The caller adds what keys it likes, and the closing brace. */
void snapshot_track__event(const struct snapshot_track *track, char phase, const char *name,
			   u64 time);

/* Write a whole slice, on a track where nothing nests. */
void snapshot_track__slice(const struct snapshot_track *track, const char *name, u32 tid, u64 from,
			   u64 to);

/* Join the slices that two tracks have open. Each arrow needs an @id of its own. */
void snapshot_track__arrow(const struct snapshot_track *from, const struct snapshot_track *to,
			   const char *name, u64 id, u64 time);

/* @what is "thread_name" or "process_name". */
void snapshot_track__label(const struct snapshot_track *track, const char *what, const char *name);

/* Open a slice. @name is copied. */
int snapshot_track__push(struct snapshot_track *track, const char *name, u64 time);

/* Close all but the outer @depth slices. */
void snapshot_track__pop_to(struct snapshot_track *track, unsigned int depth, u64 time);

void snapshot_track__exit(struct snapshot_track *track, u64 time);

#endif /* __PERF_SNAPSHOT_ANALYZE_TRACE_JSON_H */
