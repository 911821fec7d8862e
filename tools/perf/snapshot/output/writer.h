/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_OUTPUT_WRITER_H
#define __PERF_SNAPSHOT_OUTPUT_WRITER_H

#include "snapshot/base/job-queue.h"
#include "snapshot/capture/capture.h"
#include "snapshot/output/retention.h"

struct snapshot_template;
struct snapshot_exec;
struct snapshot_sideband;

/* The thread that turns captured snapshots into files, so that a slow disk delays nothing. */
struct snapshot_writer {
	struct snapshot_capture *capture;
	struct snapshot_sideband *sideband;
	struct snapshot_template *template;
	struct snapshot_retention *retention;
	struct snapshot_exec *exec;
	int done_fd;		/* signalled when there is one to collect */

	struct snapshot_job_queue queue;
	struct strbuf history;	/* kept, to be resident next time */
	struct snapshot_atomic_file draft;
	size_t expected, filled;
	bool finished;
	int unsynced_fd;
};

int snapshot_writer__start(struct snapshot_writer *writer);
void snapshot_writer__stop(struct snapshot_writer *writer);

void snapshot_writer__expect(struct snapshot_writer *writer);
void snapshot_writer__submit(struct snapshot_writer *writer, struct snapshot *snapshot);
unsigned int snapshot_writer__backlog(struct snapshot_writer *writer, const void *source);
bool snapshot_writer__idle(struct snapshot_writer *writer);
struct snapshot *snapshot_writer__collect(struct snapshot_writer *writer);

#endif /* __PERF_SNAPSHOT_OUTPUT_WRITER_H */
