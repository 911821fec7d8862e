/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One snapshot, on its way from the rings to a file. It belongs in turn to the thread
 * that captures it, to the writer, and to the main thread.
 */
#ifndef __PERF_SNAPSHOT_CAPTURE_SNAPSHOT_H
#define __PERF_SNAPSHOT_CAPTURE_SNAPSHOT_H

#include "util/strbuf.h"
#include "util/tsc.h"
#include "snapshot/file/info.h"

/**
 * struct snapshot_victim - The stack that the perf-stack process has been asked for
 * @fd: brings the answer, or -1
 * @id: of the event that its sample is to be of
 * @pid: the process
 * @tid: the thread
 * @time: that its sample is to have
 * @asked: when, by rdclock()
 * @moved_on: a stack from this time on is not the one of the incident; or 0
 * @taken: the sample that the kernel's deadline has given, to use failing an answer
 * @taken_time: when that was, in the events' clock
 */
struct snapshot_victim {
	int fd;
	u64 id;
	u32 pid, tid;
	u64 time;
	u64 asked, moved_on;
	struct strbuf taken;
	u64 taken_time;
};

#define SNAPSHOT_STUCK_MAX	8

/**
 * struct snapshot - A snapshot
 * @node: in the writer's queue
 * @info: its description
 * @windows: those of one ring are in order
 * @aux: windows that hold an AUXTRACE record. Their extents end when they were taken.
 * @tsc: converts that trace's times, if it is Intel PT and they can be
 * @extra_records: the records that are in no window: the trigger's or the BEGIN's, the victim's,
 *	a trace's AUX records, and some of --snapshot-stalls
 * @victim: how to get the victim's
 * @stuck: and those of threads that were still waiting at the end
 * @source: the trigger, to tell them apart; NULL for a request
 * @copied: how far in time the rings have been taken
 * @from: records before this are not wanted
 * @until: nor those after this
 * @deaf_until: for a trigger: the end of its hold-off
 * @forgot_ids: some records may be of events whose ids are no longer known
 * @err: 0, or why it failed
 * @path: the finished file's name
 * @fd: the finished file, or -1
 * @size: and its size
 */
struct snapshot {
	struct list_head node;
	struct snapshot_info info;
	struct list_head windows;
	struct list_head aux;
	struct perf_tsc_conversion tsc;
	struct strbuf extra_records;
	struct snapshot_victim victim, stuck[SNAPSHOT_STUCK_MAX];
	const void *source;
	u64 copied;
	u64 from, until;
	u64 deaf_until;

	bool forgot_ids;
	int err;
	char *path;
	int fd;
	u64 size;
};

/* @detail, which may be NULL, is copied. */
struct snapshot *snapshot__new(enum snapshot_cause cause, const char *detail, u64 time);

/* Give the rings their buffers back. */
void snapshot__drop_data(struct snapshot *snapshot);

/* This also takes it off its list. */
void snapshot__delete(struct snapshot *snapshot);

#endif /* __PERF_SNAPSHOT_CAPTURE_SNAPSHOT_H */
