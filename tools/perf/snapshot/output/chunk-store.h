/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-history thread, which moves chunks from memory to the disk, removes old ones, and has
 * their stalls listed. Nothing else waits for it. The main thread calls these.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_CHUNK_STORE_H
#define __PERF_SNAPSHOT_OUTPUT_CHUNK_STORE_H

#include <limits.h>

#include "snapshot/base/job-queue.h"
#include "snapshot/base/settings.h"
#include "snapshot/file/chunk.h"

/* One chunk to store; or with no descriptor, only a call to keep the limits. */
struct snapshot_chunk_job {
	struct list_head node;
	struct snapshot_chunk chunk;	/* the thread adds the serial and the sum */
	int err;
};

struct snapshot_chunk_store {
	const struct snapshot_options *options;
	char dir[PATH_MAX];
	u64 why_bytes;		/* the memory that listing the stalls may take */
	int done_fd;		/* signalled when a job is done */
	struct snapshot_job_queue queue;
	pid_t lister;		/* the process that lists stalls, or 0. Written atomically. */
};

/* Make the directory, and start the thread. This reports its own errors. */
int snapshot_chunk_store__start(struct snapshot_chunk_store *store,
				const struct snapshot_options *options, u64 why_bytes, int done_fd);

/* End the process that lists stalls. That is all that can be done if the thread hangs. */
void snapshot_chunk_store__abandon(struct snapshot_chunk_store *store);

/* Harmless on one that is all zeroes. */
void snapshot_chunk_store__stop(struct snapshot_chunk_store *store);

#endif /* __PERF_SNAPSHOT_OUTPUT_CHUNK_STORE_H */
