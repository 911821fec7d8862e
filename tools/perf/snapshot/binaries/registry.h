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

struct snapshot_registry {
	bool build_ids;	/* mappings are to have them. Without, only unwind tables are to be had. */
	bool save;		/* files are to be held and saved */
	u64 quota;		/* the most bytes that recorders may have in the cache */
	struct build_id kernel;	/* the kernel's build id, if its symbols are to be saved */

	struct mutex lock;	/* guards all below. Taken after the sideband's. */
	struct snapshot_holder_client holder;	/* opens the files */
	unsigned int nr_known;	/* how many binaries there are */
	struct list_head binaries;	/* all of them, the last to be mapped last */
	struct hashmap by_serial;	/* an index by serial number */
	struct hashmap by_id;	/* by build id */
	struct hashmap by_inode;	/* by inode, of the newest */
	struct hashmap by_pid;	/* of JITs, by pid */
	u64 nonce;		/* makes the JITs' build ids this run's own */
	u64 serial;		/* the last that was given out */
	u64 next_sweep;		/* by rdclock() */
	u64 next_restart;	/* a holder that keeps dying is not started again before this */
	u64 next_jit_look;	/* when to look for JITs' maps next, by rdclock() */

	u64 pass;		/* counts the passes over a snapshot's mappings */
	u64 pass_time;		/* when this pass began, in seconds since the epoch; or 0 */
	bool awaiting;		/* some build ids are not known yet. For the writer only. */
	bool settled;		/* the snapshot has had its wait for those ids */
	struct list_head to_save;	/* the requests for that snapshot */
	unsigned int nr_to_save;
	unsigned int nr_saving;	/* how many the holder is working on */
	u64 saving_moved;	/* when saving was last seen to get on, by rdclock() */
	u64 names_ns;	/* how long the snapshot has waited for names. For the writer only. */
	u64 hung_queue;		/* the queue that last failed to answer */
	u64 hung_until;		/* it is not asked again before this, by rdclock() */
	bool warned;		/* the user has been told that a save failed */
};

/* Make an empty registry, and start the holder. There must be no other thread yet. */
int snapshot_registry__init(struct snapshot_registry *registry, bool build_ids,
			    const struct snapshot_holder_limits *limits);

/* Have the kernel's symbols saved with each snapshot. Call this before any is taken. */
void snapshot_registry__add_kernel(struct snapshot_registry *registry);

/*
 * Close all. The holder stays until it has saved what it was asked to. Harmless on a registry that
 * is all zeroes.
 */
void snapshot_registry__exit(struct snapshot_registry *registry);

/* See a sideband record before the task history does. A mapping may be changed, but not resized. */
void snapshot_registry__note(struct snapshot_registry *registry, union perf_event *event,
			     const struct snapshot_clock *clock, u64 time);

/* Put in a mapping the build id that its file is known by. Returns false if that is yet to come. */
bool snapshot_registry__identify(struct snapshot_registry *registry,
				 struct perf_record_mmap2 *mmap2);

/* Take the holder's replies. Due when the holder's socket is readable. */
void snapshot_registry__poll(struct snapshot_registry *registry);

/* Open new JIT maps, and let go of what the task history no longer names. Due now and then. */
void snapshot_registry__sweep(struct snapshot_registry *registry, snapshot_walk_fn walk,
			      void *history);

/* A number for the file as it was when it was mapped, which no other has; or 0. */
u64 snapshot_registry__serial(struct snapshot_registry *registry,
			      const struct perf_record_mmap2 *mmap2);

/* A request whose answer is a file. */
struct snapshot_fetch {
	enum snapshot_holder_op op;
	u64 room;		/* the most bytes that the file may have */
	int sock;		/* readable once it is answered */
	u64 queue;		/* of its file system, in the holder */
	u64 asked;		/* when, by rdclock() */
	u64 nr_named;
};

/* Whoever waits for an answer tries to collect it this often. */
#define SNAPSHOT_FETCH_STEP_NS	NSEC_PER_MSEC

/* Ask for an ELF file with only a mapped file's unwind tables. Returns false if none will come. */
bool snapshot_registry__ask_tables(struct snapshot_registry *registry, struct snapshot_fetch *fetch,
				   const struct perf_record_mmap2 *mmap2, u64 room);

/*
 * Returns -EAGAIN while the answer may yet come, which is for a second. Otherwise this closes the
 * socket, and returns a memfd or -ENOENT.
 */
int snapshot_registry__collect(struct snapshot_registry *registry, struct snapshot_fetch *fetch,
			       u64 timeout_ns);

/*
 * Note that a mapping is going into a snapshot. Returns true if @rewritten is to go in its place.
 * For the writer only, as are the next three.
 */
bool snapshot_registry__want(struct snapshot_registry *registry,
			     const struct perf_record_mmap2 *mmap2,
			     struct perf_record_mmap2 *rewritten);

/*
 * Wait a second at most for what the holder has yet to say of those mappings. Returns true, at
 * most once for a snapshot, if they must all be wanted again. The caller must hold no lock.
 */
bool snapshot_registry__settle(struct snapshot_registry *registry);

/* A memfd of struct snapshot_named for a sorted file of struct snapshot_address, or -1. */
int snapshot_registry__names(struct snapshot_registry *registry,
			     const struct perf_record_mmap2 *mmap2, int addresses, u64 room,
			     u64 *nr_named);

/*
 * Save what a snapshot has wanted. @addresses is a sorted file of those that JITs' symbols are
 * needed for, or -1 for all.
 */
void snapshot_registry__save(struct snapshot_registry *registry, bool written, int addresses);

enum snapshot_saving {
	SNAPSHOT_SAVED,
	SNAPSHOT_SAVING,
	SNAPSHOT_SAVING_HANGS,
};

/* A save counts as hung once it has made no progress for a few seconds. */
enum snapshot_saving snapshot_registry__saving(struct snapshot_registry *registry);

#endif /* __PERF_SNAPSHOT_BINARIES_REGISTRY_H */
