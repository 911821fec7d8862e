/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing the Trace Event format. The readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_ANALYZE_TRACE_JSON_H
#define __PERF_SNAPSHOT_ANALYZE_TRACE_JSON_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

/**
 * struct snapshot_track - A row of the file
 * @fp: the file
 * @pid: the row's group
 * @tid: the row
 * @time: of the latest begin or end
 * @begun: that was a begin
 * @open: the names of its open slices, outermost first
 * @depth: how many
 * @room: in @open
 */
struct snapshot_track {
	FILE *fp;
	u32 pid, tid;
	u64 time;
	bool begun;
	char **open;
	unsigned int depth, room;
};

/**
 * snapshot_trace_json__begin() - begin the file
 * @top: the track whose group is to come first
 */
void snapshot_trace_json__begin(const struct snapshot_track *top);

/**
 * snapshot_trace_json__end() - end the file
 * @fp: where to write
 */
void snapshot_trace_json__end(FILE *fp);

/**
 * snapshot_trace_json__number() - write a number
 * @fp: where to write
 * @value: the number
 */
void snapshot_trace_json__number(FILE *fp, u64 value);

/**
 * snapshot_trace_json__string() - write a string
 * @fp: where to write
 * @text: any bytes
 */
void snapshot_trace_json__string(FILE *fp, const char *text);

/**
 * snapshot_track__event() - begin an event
 * @track: the track
 * @phase: its type
 * @name: its name
 * @time: in the events' clock
 *
 * The caller adds what keys it likes, and the closing brace.
 */
void snapshot_track__event(const struct snapshot_track *track, char phase, const char *name,
			   u64 time);

/**
 * snapshot_track__slice() - write a whole slice, on a track where nothing nests
 * @track: the track
 * @name: its name
 * @tid: whose it is, or 0
 * @from: its start
 * @to: its end
 */
void snapshot_track__slice(const struct snapshot_track *track, const char *name, u32 tid, u64 from,
			   u64 to);

/**
 * snapshot_track__arrow() - write an arrow between the slices that two tracks have open
 * @from: the one
 * @to: the other
 * @name: its name
 * @id: another for each
 * @time: of both ends
 */
void snapshot_track__arrow(const struct snapshot_track *from, const struct snapshot_track *to,
			   const char *name, u64 id, u64 time);

/**
 * snapshot_track__label() - name a track or its group
 * @track: the track
 * @what: "thread_name" or "process_name"
 * @name: the name
 */
void snapshot_track__label(const struct snapshot_track *track, const char *what, const char *name);

/**
 * snapshot_track__push() - open a slice
 * @track: the track
 * @name: copied
 * @time: in the events' clock
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_track__push(struct snapshot_track *track, const char *name, u64 time);

/**
 * snapshot_track__pop_to() - close the inner slices
 * @track: the track
 * @depth: how many stay open
 * @time: in the events' clock
 */
void snapshot_track__pop_to(struct snapshot_track *track, unsigned int depth, u64 time);

/**
 * snapshot_track__exit() - close all slices, and free the track's names
 * @track: the track
 * @time: in the events' clock
 */
void snapshot_track__exit(struct snapshot_track *track, u64 time);

#endif /* __PERF_SNAPSHOT_ANALYZE_TRACE_JSON_H */
