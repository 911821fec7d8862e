/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The binaries that the task history names: their build ids, and the files, held open.
 * Callers take turns under the sideband's lock, except where a function says otherwise.
 */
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

/**
 * struct snapshot_registry - Those binaries
 * @build_ids: mappings are to have them
 * @save: files are to be held and saved
 * @max_held: the most that may be open
 * @nr_held: how many are
 * @nr_known: with those that are only identified
 * @held_bytes: the open ones' sizes
 * @binaries: all of them
 * @by_id: an index by build id
 * @by_inode: by inode
 * @by_serial: of JITs, by serial number
 * @by_pid: and by pid
 * @vdso: everyone's
 * @kernel: its build id, if its symbols are to be saved
 * @nonce: makes the JITs' build ids this run's own
 * @serial: the last JIT's
 * @snapshot: counts them
 * @next_sweep: by rdclock()
 * @next_jit_look: likewise
 * @cache: saves them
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
	u64 snapshot;
	u64 next_sweep, next_jit_look;
	struct snapshot_cache cache;
};

/**
 * snapshot_registry__init() - make an empty registry, and start the cache's thread
 * @registry: the registry
 * @build_ids: whether mappings are to have them
 * @save: whether to hold and save files
 * @kernel: whether its symbols are needed, and can be read
 * @spare_fds: how many descriptors it may use
 *
 * Return: 0, or a negative errno.
 */
int snapshot_registry__init(struct snapshot_registry *registry, bool build_ids, bool save,
			    bool kernel, unsigned int spare_fds);

/**
 * snapshot_registry__exit() - wait for the cache, and close all
 * @registry: the registry
 *
 * Harmless on one that is all zeroes.
 */
void snapshot_registry__exit(struct snapshot_registry *registry);

/**
 * snapshot_registry__note() - see a sideband record before the task history does
 * @registry: the registry
 * @event: the record
 *
 * A mapping may be changed, but not resized.
 */
void snapshot_registry__note(struct snapshot_registry *registry, union perf_event *event);

/**
 * snapshot_registry__sweep() - now and then, open new JIT maps and let go of what is
 *	not named
 * @registry: the registry
 * @walk: walks the task history
 * @history: for @walk
 */
void snapshot_registry__sweep(struct snapshot_registry *registry, snapshot_walk_fn walk,
			      void *history);

/**
 * snapshot_registry__want() - note that a mapping is going into a snapshot
 * @registry: the registry
 * @mmap2: the mapping
 * @rewritten: gets what is to go in its stead
 *
 * For the writer only.
 *
 * Return: Whether to use @rewritten.
 */
bool snapshot_registry__want(struct snapshot_registry *registry,
			     const struct perf_record_mmap2 *mmap2,
			     struct perf_record_mmap2 *rewritten);

/**
 * snapshot_registry__save() - save what a snapshot wanted
 * @registry: the registry
 * @written: false if the snapshot failed
 *
 * For the writer only, which needs no lock for it.
 */
void snapshot_registry__save(struct snapshot_registry *registry, bool written);

/**
 * snapshot_registry__saving() - ask whether the cache is busy, without any lock
 * @registry: the registry
 *
 * Return: True if so.
 */
bool snapshot_registry__saving(struct snapshot_registry *registry);

#endif /* __PERF_SNAPSHOT_BINARIES_REGISTRY_H */
