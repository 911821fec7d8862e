/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-files process, which opens, holds and saves the binaries for the registry.
 *
 * A call into a file system that hangs may be proof even against SIGKILL, and so may closing
 * a file there. In a thread of the recorder it would keep that from ever ending.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_HOLDER_H
#define __PERF_SNAPSHOT_BINARIES_HOLDER_H

#include <perf/event.h>
#include "snapshot/binaries/cache.h"

enum snapshot_holder_op {
	SNAPSHOT_HOLDER_OPEN,		/* the mapped file */
	SNAPSHOT_HOLDER_IDENTIFY,	/* the same, and close it again */
	SNAPSHOT_HOLDER_OPEN_JIT,	/* the map of the mapping's process */
	SNAPSHOT_HOLDER_LOOK,		/* at either, anew */
	SNAPSHOT_HOLDER_TABLES,		/* look, and send its unwind tables */
	SNAPSHOT_HOLDER_SAVE,
	SNAPSHOT_HOLDER_CLOSE,		/* the only one without a reply */
};

/**
 * struct snapshot_holder_request - A message to it
 * @op: what to do
 * @serial: stands for the binary
 * @queue: stands for its file system. The requests of one queue are done in turn, so one
 *	that hangs holds up no other. A binary's may change only while it awaits no reply.
 * @save: what to save
 * @mmap2: what to open or save. The message ends where this record does.
 *
 * A descriptor may come with it: the addresses for saving a JIT, or a socket for the tables.
 * Those may take @save.size bytes.
 */
struct snapshot_holder_request {
	enum snapshot_holder_op op;
	u64 serial, queue;
	struct snapshot_save save;
	struct perf_record_mmap2 mmap2;
};

/**
 * struct snapshot_file_state - What it has found out about a binary
 * @found: there is such a file, and the rest describes it
 * @held: some descriptor is open for it
 * @deleted: it has no name left
 * @ended: it is the map of a JIT that has ended
 * @hash: of that map
 * @id: of size 0 if it has none
 * @device: as stat() gives it
 * @size: likewise
 * @mtime: likewise, in nanoseconds
 */
struct snapshot_file_state {
	bool found, held, deleted, ended;
	u32 hash;
	struct build_id id;
	u64 device, size, mtime;
};

/**
 * struct snapshot_holder_reply - A message from it
 * @op: the request's
 * @serial: likewise
 * @state: unless it was to save
 * @err: if it was: 0, or why that failed
 * @name: and of which file
 */
struct snapshot_holder_reply {
	enum snapshot_holder_op op;
	u64 serial;
	struct snapshot_file_state state;
	int err;
	char name[128];
};

/**
 * snapshot_holder__start() - start the process, and all of its threads
 * @sock: gets the socket for the messages. Once that is closed, it finishes and ends.
 * @vdso: gets the build id of the vdso
 *
 * The caller must have no other thread yet.
 *
 * Return: Its pid, or a negative errno.
 */
pid_t snapshot_holder__start(int *sock, struct build_id *vdso);

#endif /* __PERF_SNAPSHOT_BINARIES_HOLDER_H */
