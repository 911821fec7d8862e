/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --snapshot-history: when a chunk is taken, and who gets it. For the main thread only. Each
 * function does nothing without that option.
 */
#ifndef __PERF_SNAPSHOT_RECORD_CHUNKS_H
#define __PERF_SNAPSHOT_RECORD_CHUNKS_H

#include "snapshot/output/chunk-store.h"

struct snapshot;
struct snapshot_client;
struct snapshot_recorder;

struct snapshot_chunks {
	struct snapshot_recorder *rec;	/* or NULL without a history */
	struct snapshot_chunk_store store;
	u32 run;		/* of the next chunk */
	u32 writing_run;
	u64 from;		/* the disk has all before this, in the events' clock */
	u64 due;		/* when the next chunk is */
	u64 to_wall;		/* what to add for the time of day, since @from */
	struct snapshot *writing;	/* the chunk that the writer has, or NULL */
	bool storing;		/* the store has @job */
	bool must_prune;	/* a snapshot has taken some of the quota */
	struct snapshot_chunk_job job;
	u64 next_from;		/* what @from will be once that is stored */
	int err;		/* of the last chunk, of which the user has been told */
	struct list_head waiting;	/* the clients that want what is not on the disk yet */
	struct list_head served;	/* those that will get @writing */
};

/* This reports its own errors. Listing a chunk's stalls may take @why_bytes of memory. */
int snapshot_chunks__start(struct snapshot_chunks *chunks, struct snapshot_recorder *rec,
			   u64 why_bytes);

/* Refuse the clients that are left. The store is not stopped, since it may hang. */
void snapshot_chunks__exit(struct snapshot_chunks *chunks);

/* Take over a client that asks where the history is, or for its newest part. */
void snapshot_chunks__ask(struct snapshot_chunks *chunks, struct snapshot_recorder *rec,
			  struct snapshot_client *client);

/* Start what is due. Call this a few times a second, and when a thread has finished something. */
void snapshot_chunks__step(struct snapshot_chunks *chunks);

/* The writer has finished @snapshot, which may be a chunk. */
void snapshot_chunks__written(struct snapshot_chunks *chunks, struct snapshot *snapshot);

/* Have a last chunk taken. */
void snapshot_chunks__end(struct snapshot_chunks *chunks);

/* Whether a chunk is due, or on its way to the disk. */
bool snapshot_chunks__busy(const struct snapshot_chunks *chunks);

#endif /* __PERF_SNAPSHOT_RECORD_CHUNKS_H */
