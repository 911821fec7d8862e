/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-writer thread, which turns captured snapshots into files, so that a slow
 * disk delays nothing else. The main thread and the trigger thread give it work.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_WRITER_H
#define __PERF_SNAPSHOT_OUTPUT_WRITER_H

#include "snapshot/base/job-queue.h"
#include "snapshot/capture/capture.h"
#include "snapshot/file/perf-data.h"
#include "snapshot/output/retention.h"

struct snapshot_template;
struct snapshot_exec;
struct snapshot_sideband;
struct snapshot_stalls;
struct snapshot_tables;

/* The caller sets the fields before @queue. Those after it are the thread's own. */
struct snapshot_writer {
	struct snapshot_capture *capture;
	struct snapshot_sideband *sideband;
	struct snapshot_template *template;
	struct snapshot_retention *retention;
	struct snapshot_exec *exec;
	struct snapshot_stalls *stalls;		/* --snapshot-stalls, or NULL */
	struct snapshot_tables *tables;		/* the spill's, or NULL */
	int done_fd;				/* signalled when there is one to collect */

	struct snapshot_job_queue queue;
	struct snapshot_progress progress;	/* a watch on it, for the main thread */
	struct snapshot_room room;		/* prunes when the disk is full */
	struct strbuf history;			/* kept, to be resident next time */
	bool finished;	/* a snapshot has been written, and @done_fd is due */
	int unsynced_fd;	/* the last file, until its write-back is started; or -1 */
};

int snapshot_writer__start(struct snapshot_writer *writer);

/*
 * Write what was submitted, wait for the command, and end the thread. What has not been collected
 * is dropped.
 */
void snapshot_writer__stop(struct snapshot_writer *writer);

/*
 * Hand over a snapshot that has been through snapshot_capture__take(). It comes back from
 * snapshot_writer__collect(), even if that failed.
 */
void snapshot_writer__submit(struct snapshot_writer *writer, struct snapshot *snapshot);

/* How many snapshots are yet to be written: of @source, or with NULL of all. */
unsigned int snapshot_writer__backlog(struct snapshot_writer *writer, const void *source);

/* How long the writer has had work without running. Call this a few times a second. */
u64 snapshot_writer__stalled(struct snapshot_writer *writer);

bool snapshot_writer__idle(struct snapshot_writer *writer);

/* A snapshot that has been written or has failed, for the caller to delete; or NULL. */
struct snapshot *snapshot_writer__collect(struct snapshot_writer *writer);

#endif /* __PERF_SNAPSHOT_OUTPUT_WRITER_H */
