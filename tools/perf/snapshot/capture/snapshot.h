/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One snapshot, on its way from the rings to a file. It belongs in turn to the thread
 * that captures it, to the writer, and to the main thread.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_SNAPSHOT_H
#define __PERF_SNAPSHOT_CAPTURE_SNAPSHOT_H

#include "util/strbuf.h"
#include "util/tsc.h"
#include "snapshot/events/plan.h"
#include "snapshot/file/info.h"

/* The stack that the perf-stack process has been asked for. */
struct snapshot_victim {
	int fd;		/* brings the answer, or -1 */
	u64 id;		/* of the event that its sample is to be of */
	u32 pid;
	u32 tid;
	u64 time;	/* that its sample is to have */
	u64 asked;	/* when perf-stack was asked, by rdclock() */
	u64 moved_on;	/* a stack from this time on is not the one of the incident; or 0 */
	/* The sample that the kernel's deadline has given, to use failing an answer. */
	struct strbuf taken;
	u64 taken_time;	/* when @taken was sampled, in the events' clock */
};

#define SNAPSHOT_STUCK_MAX	8

/* An inspection that perf-stack has been asked for. */
struct snapshot_inspection_request {
	int fd;		/* brings the answer, or -1 */
	u64 asked;	/* by rdclock() */
};

struct snapshot {
	struct list_head node;		/* in the writer's queue */
	struct snapshot_info info;	/* its description */
	struct list_head windows;	/* those of one ring are in order */
	/* Windows that hold an AUXTRACE record. Their extents end when they were taken. */
	struct list_head aux;
	/* Converts that trace's times, if it is Intel PT and they can be. */
	struct perf_tsc_conversion tsc;
	/*
	 * The records that are in no window: the trigger's or the BEGIN's, the victim's, a trace's
	 * AUX records, and some of --snapshot-stalls.
	 */
	struct strbuf extra_records;
	struct snapshot_victim victim;	/* the request for the victim's stack */
	/* The requests for the stacks of threads that were still waiting at the end. */
	struct snapshot_victim stuck[SNAPSHOT_STUCK_MAX];
	/* At the trigger, and at the end. */
	struct snapshot_inspection_request inspections[2];
	const void *source;		/* the trigger, to tell them apart; NULL for a request */
	const struct snapshot_plan *plan;	/* of its ring groups, or NULL */
	u64 kept_serial;		/* of the last kept window that it has been offered */
	u64 copied;			/* how far in time the rings have been taken */
	u64 from;			/* records before this are not wanted */
	u64 until;			/* nor those after this */
	u64 deaf_until;			/* for a trigger: the end of its hold-off */

	bool routine;		/* nobody has asked for it, so it is to cost little */
	bool forgot_ids;	/* some records may be of events whose ids are no longer known */
	int err;			/* 0, or why it failed */
	char *path;			/* the finished file's name */
	int fd;				/* the finished file, or -1 */
	u64 size;			/* and its size */
};

/* A chunk of the history is written to memory, and gets no name. */
static inline bool snapshot__is_chunk(const struct snapshot *snapshot)
{
	return snapshot->info.head.cause == SNAPSHOT_CAUSE_HISTORY;
}

/* @detail, which may be NULL, is copied. */
struct snapshot *snapshot__new(enum snapshot_cause cause, const char *detail, u64 time);

/* Give the rings their buffers back. */
void snapshot__drop_data(struct snapshot *snapshot);

/* This also takes it off its list. */
void snapshot__delete(struct snapshot *snapshot);

#endif /* __PERF_SNAPSHOT_CAPTURE_SNAPSHOT_H */
