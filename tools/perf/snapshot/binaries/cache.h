/* SPDX-License-Identifier: GPL-2.0 */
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

/* The thread that fills the build-id cache, after a snapshot is complete. */
struct snapshot_cache {
	struct snapshot_job_queue queue;
	u64 saved_bytes;
	bool warned;
	struct list_head gathered;	/* for the snapshot being written */
	unsigned int nr_gathered;
};

/* Past this many bytes in one run, nothing more is saved. */
#define SNAPSHOT_SAVE_MAX	(8ULL << 30)

int snapshot_cache__start(struct snapshot_cache *cache);
void snapshot_cache__stop(struct snapshot_cache *cache);

void snapshot_cache__gather(struct snapshot_cache *cache, enum snapshot_save_kind kind,
			    const struct build_id *id, const char *name, int fd, u64 size);
void snapshot_cache__go(struct snapshot_cache *cache, bool wanted);
bool snapshot_cache__busy(struct snapshot_cache *cache);

#endif /* __PERF_SNAPSHOT_BINARIES_CACHE_H */
