/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The binaries that the task history names: their build ids, and which the holder has open.
 * Nothing here waits for a file system. Each function takes the registry's lock itself.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_REGISTRY_H
#define __PERF_SNAPSHOT_BINARIES_REGISTRY_H

#include "util/mutex.h"
#include "snapshot/base/id-map.h"
#include "snapshot/binaries/holder-client.h"
#include "snapshot/events/stamp.h"

/* Calls @fn for every record of the task @history. */
typedef void (*snapshot_walk_fn)(void *history, snapshot_entry_fn fn, void *arg);

/* The most files that are held open, and the most bytes that they may keep on disk. */
#define SNAPSHOT_HELD_MAX	1024
#define SNAPSHOT_HELD_BYTES	(8ULL << 30)

/**
 * struct snapshot_registry - Those binaries
 * @build_ids: mappings are to have them. Without, only unwind tables are to be had.
 * @save: files are to be held and saved
 * @quota: the most bytes that recorders may have in the cache
 * @kernel: its build id, if its symbols are to be saved.
 * @lock: guards all below. Taken after the sideband's.
 * @holder: opens the files
 * @max_held: the most that may be open
 * @nr_held: how many are, or are about to be
 * @nr_known: with those that are only identified
 * @held_bytes: the open ones' sizes
 * @binaries: all of them, the last to be mapped last
 * @by_serial: an index by serial number
 * @by_id: by build id
 * @by_inode: by inode, of the newest
 * @by_pid: of JITs, by pid
 * @nonce: makes the JITs' build ids this run's own
 * @serial: the last that was given out
 * @next_sweep: by rdclock()
 * @next_jit_look: likewise
 * @pass: counts the passes over a snapshot's mappings
 * @pass_time: when this one began, in seconds since the epoch; or 0
 * @awaiting: some are not known yet. For the writer only.
 * @settled: the snapshot has had its wait for those
 * @to_save: the requests for that snapshot
 * @nr_to_save: how many
 * @nr_saving: how many the holder is working on
 * @to_release: requests that wait for those
 * @nr_to_release: how many
 * @tables_ns: for how long the snapshot has waited for unwind tables. For the writer only.
 * @tables_hung: some did not come. Likewise.
 * @hung_queue: the last that they were asked of
 * @warned: that a save has failed
 */
struct snapshot_registry {
	bool build_ids, save;
	u64 quota;
	struct build_id kernel;

	struct mutex lock;	/* for what follows */
	struct snapshot_holder_client holder;
	unsigned int max_held, nr_held, nr_known;
	u64 held_bytes;
	struct list_head binaries;
	struct hashmap by_serial, by_id, by_inode, by_pid;
	u64 nonce, serial;
	u64 next_sweep, next_jit_look;

	u64 pass, pass_time;
	bool awaiting, settled;
	struct list_head to_save;
	unsigned int nr_to_save, nr_saving;
	struct list_head to_release;
	unsigned int nr_to_release;
	u64 tables_ns, hung_queue;
	bool tables_hung, warned;
};

/**
 * snapshot_registry__init() - make an empty registry, and start the holder
 * @registry: the registry
 * @build_ids: whether mappings are to have them
 * @quota: of the cache, or 0 not to hold and save files
 *
 * There must be no other thread yet.
 *
 * Return: 0, or a negative errno.
 */
int snapshot_registry__init(struct snapshot_registry *registry, bool build_ids, u64 quota);

/**
 * snapshot_registry__add_kernel() - have the kernel's symbols saved with each snapshot
 * @registry: the registry, before any is taken
 */
void snapshot_registry__add_kernel(struct snapshot_registry *registry);

/**
 * snapshot_registry__exit() - close all
 * @registry: the registry
 *
 * The holder stays until it has saved what it was asked to. Harmless on a registry that is
 * all zeroes.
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
 * snapshot_registry__poll() - take the holder's replies
 * @registry: the registry
 *
 * Due when the holder's socket is readable.
 */
void snapshot_registry__poll(struct snapshot_registry *registry);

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
 * For the writer only, as are the next four.
 *
 * Return: Whether to use @rewritten.
 */
bool snapshot_registry__want(struct snapshot_registry *registry,
			     const struct perf_record_mmap2 *mmap2,
			     struct perf_record_mmap2 *rewritten);

/**
 * snapshot_registry__settle() - wait, for a second at most, for what the holder has yet
 *	to say of those mappings
 * @registry: the registry
 *
 * The caller must hold no lock.
 *
 * Return: Whether they must all be wanted again. That is so at most once for a snapshot.
 */
bool snapshot_registry__settle(struct snapshot_registry *registry);

/**
 * snapshot_registry__unwind_tables() - get those of a mapped file, waiting a second at most
 * @registry: the registry
 * @mmap2: as the task history has it
 * @room: the most memory that they may take
 *
 * Return: A file as unwind-tables.h makes it, or -1.
 */
int snapshot_registry__unwind_tables(struct snapshot_registry *registry,
				     const struct perf_record_mmap2 *mmap2, u64 room);

/**
 * snapshot_registry__save() - save what a snapshot wanted
 * @registry: the registry
 * @written: false if the snapshot failed
 * @addresses: a sorted file of those that JITs' symbols are needed for, or -1 for all
 */
void snapshot_registry__save(struct snapshot_registry *registry, bool written, int addresses);

/**
 * snapshot_registry__release() - say that no snapshot that is left needs something saved
 * @registry: the registry
 * @id: its build id
 * @shared: a copy of one may
 */
void snapshot_registry__release(struct snapshot_registry *registry, const struct build_id *id,
				bool shared);

enum snapshot_saving {
	SNAPSHOT_SAVED,
	SNAPSHOT_SAVING,
	SNAPSHOT_SAVING_HANGS,
};

/**
 * snapshot_registry__saving() - ask how that is going
 * @registry: the registry
 *
 * Return: The answer. It takes a few seconds of asking to find that it hangs.
 */
enum snapshot_saving snapshot_registry__saving(struct snapshot_registry *registry);

#endif /* __PERF_SNAPSHOT_BINARIES_REGISTRY_H */
