/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The binaries that the task history names: their build ids, and which the holder has open.
 * Nothing here waits for a file system. Each function takes the registry's lock itself.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_REGISTRY_H
#define __PERF_SNAPSHOT_BINARIES_REGISTRY_H

#include "util/mutex.h"
#include "snapshot/base/clock.h"
#include "snapshot/base/id-map.h"
#include "snapshot/binaries/holder-client.h"
#include "snapshot/events/stamp.h"

/* Calls @fn for every record of the task @history. */
typedef void (*snapshot_walk_fn)(void *history, snapshot_entry_fn fn, void *arg);

/**
 * struct snapshot_registry - Those binaries
 * @build_ids: mappings are to have them. Without, only unwind tables are to be had.
 * @save: files are to be held and saved
 * @quota: the most bytes that recorders may have in the cache
 * @kernel: its build id, if its symbols are to be saved.
 * @lock: guards all below. Taken after the sideband's.
 * @holder: opens the files
 * @nr_known: how many binaries there are
 * @binaries: all of them, the last to be mapped last
 * @by_serial: an index by serial number
 * @by_id: by build id
 * @by_inode: by inode, of the newest
 * @by_pid: of JITs, by pid
 * @nonce: makes the JITs' build ids this run's own
 * @serial: the last that was given out
 * @next_sweep: by rdclock()
 * @next_restart: a holder that keeps dying is not started again before this
 * @next_jit_look: likewise
 * @pass: counts the passes over a snapshot's mappings
 * @pass_time: when this one began, in seconds since the epoch; or 0
 * @awaiting: some are not known yet. For the writer only.
 * @settled: the snapshot has had its wait for those
 * @to_save: the requests for that snapshot
 * @nr_to_save: how many
 * @nr_saving: how many the holder is working on
 * @saving_moved: when that was last seen to get on, by rdclock()
 * @tables_ns: for how long the snapshot has waited for unwind tables. For the writer only.
 * @names_ns: and for names. Likewise.
 * @hung: some did not come. Likewise.
 * @hung_queue: the last that they were asked of
 * @warned: that a save has failed
 */
struct snapshot_registry {
	bool build_ids, save;
	u64 quota;
	struct build_id kernel;

	struct mutex lock;	/* for what follows */
	struct snapshot_holder_client holder;
	unsigned int nr_known;
	struct list_head binaries;
	struct hashmap by_serial, by_id, by_inode, by_pid;
	u64 nonce, serial;
	u64 next_sweep, next_restart, next_jit_look;

	u64 pass, pass_time;
	bool awaiting, settled;
	struct list_head to_save;
	unsigned int nr_to_save, nr_saving;
	u64 saving_moved;
	u64 tables_ns, names_ns, hung_queue;
	bool hung, warned;
};

/**
 * snapshot_registry__init() - make an empty registry, and start the holder
 * @registry: the registry
 * @build_ids: whether mappings are to have them
 * @limits: the holder's
 *
 * There must be no other thread yet.
 *
 * Return: 0, or a negative errno.
 */
int snapshot_registry__init(struct snapshot_registry *registry, bool build_ids,
			    const struct snapshot_holder_limits *limits);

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
 * @clock: the events'
 * @time: the record's
 *
 * A mapping may be changed, but not resized.
 */
void snapshot_registry__note(struct snapshot_registry *registry, union perf_event *event,
			     const struct snapshot_clock *clock, u64 time);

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
 * For the writer only, as are the next five.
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
 * Return: A memfd that is an ELF file with only those, or -1.
 */
int snapshot_registry__unwind_tables(struct snapshot_registry *registry,
				     const struct perf_record_mmap2 *mmap2, u64 room);

/**
 * snapshot_registry__names() - get the symbols of some addresses there, likewise
 * @registry: the registry
 * @mmap2: as the task history has it
 * @addresses: a file of struct snapshot_address, in order
 * @room: the most memory that they may take
 * @nr_named: gets how many of the addresses have one
 *
 * Return: A memfd of struct snapshot_named, or -1.
 */
int snapshot_registry__names(struct snapshot_registry *registry,
			     const struct perf_record_mmap2 *mmap2, int addresses, u64 room,
			     u64 *nr_named);

/**
 * snapshot_registry__save() - save what a snapshot wanted
 * @registry: the registry
 * @written: false if the snapshot failed
 * @addresses: a sorted file of those that JITs' symbols are needed for, or -1 for all
 */
void snapshot_registry__save(struct snapshot_registry *registry, bool written, int addresses);

enum snapshot_saving {
	SNAPSHOT_SAVED,
	SNAPSHOT_SAVING,
	SNAPSHOT_SAVING_HANGS,
};

/**
 * snapshot_registry__saving() - ask how that is going
 * @registry: the registry
 *
 * Return: The answer. It hangs once it has stood still for a few seconds.
 */
enum snapshot_saving snapshot_registry__saving(struct snapshot_registry *registry);

#endif /* __PERF_SNAPSHOT_BINARIES_REGISTRY_H */
