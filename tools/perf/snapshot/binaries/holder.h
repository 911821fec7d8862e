/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-files process, which opens, reads and saves the binaries for the registry.
 *
 * A call into a file system that hangs may be proof even against SIGKILL, and so may closing
 * a file there. In a thread of the recorder it would keep that from ever ending.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_HOLDER_H
#define __PERF_SNAPSHOT_BINARIES_HOLDER_H

#include <perf/event.h>
#include "snapshot/binaries/cache.h"

enum snapshot_holder_op {
	SNAPSHOT_HOLDER_OPEN,		/* open the mapped file */
	SNAPSHOT_HOLDER_OPEN_AGAIN,	/* open it only if the mapping is still there */
	SNAPSHOT_HOLDER_IDENTIFY,	/* open it, and close it again */
	SNAPSHOT_HOLDER_OPEN_JIT,	/* open the map of the mapping's process */
	SNAPSHOT_HOLDER_LOOK,		/* look at a map, or whether a file has its name */
	SNAPSHOT_HOLDER_TABLES,		/* answer with its unwind tables */
	SNAPSHOT_HOLDER_NAMES,		/* answer with the symbols of some addresses */
	SNAPSHOT_HOLDER_SAVE,
	SNAPSHOT_HOLDER_CLOSE,		/* the only one without a reply */

	/* The holder's own doings, which it tells of unasked. */
	SNAPSHOT_HOLDER_LET_GO,
	SNAPSHOT_HOLDER_SAVING,		/* saving is making progress */
};

/**
 * struct snapshot_holder_request - A message to the holder
 * @op: what to do
 * @serial: stands for the binary
 * @queue: stands for its file system. The requests of one queue are done in turn, so one
 *	that hangs holds up no other. A binary's may change only while it awaits no reply.
 * @mapped_at: see struct snapshot_sought
 * @room: the most bytes that an answer may take
 * @save: what to save. Its kind and its id, if that is known, are for every @op.
 * @mmap2: what to open or save. The message ends where this record does.
 *
 * A descriptor may come with it: the addresses for saving a JIT, or a socket for the answer.
 * The addresses to name are waiting on that socket. The answer is a u64 count of those that were
 * named, and a memfd.
 */
struct snapshot_holder_request {
	enum snapshot_holder_op op;
	u64 serial, queue;
	u64 mapped_at, room;
	struct snapshot_save save;
	struct perf_record_mmap2 mmap2;
};

/* A symbol in the answer to SNAPSHOT_HOLDER_NAMES. Its name follows, with a NUL. */
struct snapshot_named {
	u64 start;	/* as in struct snapshot_lookup */
	u64 size;
};

/* What the holder has found out about a binary. */
struct snapshot_file_state {
	bool found;	/* there is such a file, and the rest describes it */
	bool held;	/* it has been left open */
	bool deleted;	/* it has no name left */
	bool ended;	/* it is the map of a JIT that has ended */
	u32 hash;	/* of that map */
	struct build_id id;	/* of size 0 unless it is an ELF file */
	u64 device;	/* this and the next two are from stat() */
	u64 size;
	u64 mtime;	/* in nanoseconds */
};

/* A message from the holder. */
struct snapshot_holder_reply {
	enum snapshot_holder_op op;		/* the request's */
	u64 serial;
	struct snapshot_file_state state;	/* if it was to open or to look */
	int err;				/* if it was to save: 0, or why that failed */
	char name[128];				/* if it was to save: the file's name */
};

/* The resources that the holder may take. */
struct snapshot_holder_limits {
	size_t store_size;	/* memory for the files that it has closed */
	bool with_code;		/* their code is to be kept too, as a trace's decoder needs it */
	/* The most bytes that recorders may have in the cache; or 0 not to hold and save files. */
	u64 quota;
};

/*
 * Returns the holder's pid, or a negative errno. It finishes and ends once @sock is closed. The
 * caller must have no other thread yet.
 */
pid_t snapshot_holder__start(const struct snapshot_holder_limits *limits, int *sock,
			     struct build_id *vdso);

#endif /* __PERF_SNAPSHOT_BINARIES_HOLDER_H */
