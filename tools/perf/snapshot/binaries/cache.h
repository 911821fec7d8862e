/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-cache thread, which copies files to the build-id cache after a snapshot. The
 * writer gives it work.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_CACHE_H
#define __PERF_SNAPSHOT_BINARIES_CACHE_H

#include <linux/list.h>

#include "util/build-id.h"
#include "snapshot/base/job-queue.h"

enum snapshot_save_kind {
	SNAPSHOT_SAVE_BINARY,
	SNAPSHOT_SAVE_VDSO,
	SNAPSHOT_SAVE_KALLSYMS,
	SNAPSHOT_SAVE_JIT,
};

/**
 * struct snapshot_cache - That thread
 * @queue: its jobs
 * @saved_bytes: in this run. For the thread only.
 * @warned: of a failure. Likewise.
 * @gathered: for the snapshot that is being written. For the writer only.
 * @nr_gathered: how many
 */
struct snapshot_cache {
	struct snapshot_job_queue queue;
	u64 saved_bytes;
	bool warned;
	struct list_head gathered;
	unsigned int nr_gathered;
};

/* Past this many bytes in one run, nothing more is saved. */
#define SNAPSHOT_SAVE_MAX	(8ULL << 30)

/**
 * snapshot_cache__start() - start the thread
 * @cache: the cache
 *
 * Return: 0, or a negative errno.
 */
int snapshot_cache__start(struct snapshot_cache *cache);

/**
 * snapshot_cache__stop() - wait until all is saved, and end it
 * @cache: the cache
 */
void snapshot_cache__stop(struct snapshot_cache *cache);

/**
 * snapshot_cache__gather() - note a file for the next snapshot_cache__go()
 * @cache: the cache
 * @kind: what it is
 * @id: its build id
 * @name: its name in the cache
 * @fd: the file, which stays the caller's, or -1
 * @size: how much of it to save
 */
void snapshot_cache__gather(struct snapshot_cache *cache, enum snapshot_save_kind kind,
			    const struct build_id *id, const char *name, int fd, u64 size);

/**
 * snapshot_cache__go() - save what was gathered
 * @cache: the cache
 * @wanted: false to forget it instead, as its snapshot failed
 */
void snapshot_cache__go(struct snapshot_cache *cache, bool wanted);

/**
 * snapshot_cache__busy() - ask whether something is yet to be saved
 * @cache: the cache
 *
 * Return: True if so.
 */
bool snapshot_cache__busy(struct snapshot_cache *cache);

#endif /* __PERF_SNAPSHOT_BINARIES_CACHE_H */
