/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_BINARIES_REGISTRY_H
#define __PERF_SNAPSHOT_BINARIES_REGISTRY_H

#include "snapshot/base/id-map.h"
#include "snapshot/events/stamp.h"
#include "snapshot/binaries/binary.h"
#include "snapshot/binaries/cache.h"

/* Calls @fn for every record of the task @history. */
typedef void (*snapshot_walk_fn)(void *history, snapshot_entry_fn fn, void *arg);

/* The most files that are held open, and the most bytes that they may keep on disk. */
#define SNAPSHOT_HELD_MAX	1024
#define SNAPSHOT_HELD_BYTES	(8ULL << 30)

/*
 * What it takes to resolve the mappings in the task history. Callers take turns,
 * under the sideband lock; only the cache thread is safe without it.
 */
struct snapshot_registry {
	bool build_ids, save;
	unsigned int max_held, nr_held, nr_known;
	u64 held_bytes;
	struct list_head binaries;
	struct hashmap by_id, by_inode, by_serial, by_pid;
	struct snapshot_binary vdso;
	struct build_id kernel;
	u64 nonce, serial;
	u64 snapshot;		/* counts them */
	u64 next_sweep, next_jit_look;
	struct snapshot_cache cache;
};

int snapshot_registry__init(struct snapshot_registry *registry, bool build_ids, bool save,
			    bool kernel, unsigned int spare_fds);
void snapshot_registry__exit(struct snapshot_registry *registry);

void snapshot_registry__note(struct snapshot_registry *registry, union perf_event *event);
void snapshot_registry__sweep(struct snapshot_registry *registry, snapshot_walk_fn walk,
			      void *history);
bool snapshot_registry__want(struct snapshot_registry *registry,
			     const struct perf_record_mmap2 *mmap2,
			     struct perf_record_mmap2 *rewritten);
void snapshot_registry__save(struct snapshot_registry *registry, bool written);
bool snapshot_registry__saving(struct snapshot_registry *registry);

#endif /* __PERF_SNAPSHOT_BINARIES_REGISTRY_H */
