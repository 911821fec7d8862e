/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files that perf-files has open. One is held only while the process that it was found
 * through still uses it, since it would otherwise pin that one's memory, a mount or deleted
 * space. Then its symbols and unwind tables go to the store, and it is closed.
 *
 * Any of the holder's threads may call these. None keeps the lock while it uses a file.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_HELD_H
#define __PERF_SNAPSHOT_BINARIES_HELD_H

#include <linux/list.h>
#include "snapshot/binaries/holder.h"

/* Files are checked this often, so that one is closed within two seconds of its last use. */
#define SNAPSHOT_HELD_CHECK_MS	750

/* A check waits for each process's mmap_lock. The next goes round one that is stuck. */
#define SNAPSHOT_HELD_CHECKERS	3

/**
 * struct snapshot_loan - A file for one job, which may outlast the holding of it
 * @node: among all loans
 * @number: tells it from those
 * @since: when it was taken, by rdclock()
 * @revoking: its descriptors are being replaced
 * @binary: a binary, or a JIT's map
 * @debug: the debug file of a binary
 * @growth: of a map
 *
 * After a second, one that no process uses is revoked: reads then fail with -ESTALE.
 */
struct snapshot_loan {
	struct list_head node;
	u64 number, since;
	bool revoking;
	struct snapshot_binary binary;
	struct snapshot_image debug;
	struct snapshot_jit_growth growth;
};

/* @parts of each binary are stored. @vdso gets its build id. Returns 0, or -ENOMEM. */
int snapshot_held__init(size_t store_size, unsigned int parts, struct build_id *vdso);

/* Do what a request to open, to identify or to look asks. */
void snapshot_held__open(const struct snapshot_holder_request *request,
			 struct snapshot_file_state *state);
void snapshot_held__open_jit(const struct snapshot_holder_request *request,
			     struct snapshot_file_state *state);
void snapshot_held__look(const struct snapshot_holder_request *request,
			 struct snapshot_file_state *state);

/* No snapshot can need it any more. */
void snapshot_held__forget(u64 serial);

bool snapshot_held__is_empty(void);

/* Calls @unused for each file that must now be given to snapshot_held__let_go(). */
void snapshot_held__check(void (*unused)(u64 serial, u64 queue));

/**
 * snapshot_held__let_go() - store a file, and close it
 * @request: has its serial number. It gets the file's build id and its name.
 * @loan: gets the file, if that is too large for the store
 *
 * Return: Whether it is, and must be put.
 */
bool snapshot_held__let_go(struct snapshot_holder_request *request, struct snapshot_loan *loan);

enum snapshot_loan_need {
	SNAPSHOT_NEED_FRAMES,
	SNAPSHOT_NEED_SYMBOLS,
	SNAPSHOT_NEED_CODE,	/* so the file itself is preferred to its stored copy */
	SNAPSHOT_NEED_STORED,
};

/* Returns whether the file is to be had. The loan must be put in any case. */
bool snapshot_loan__take(struct snapshot_loan *loan, const struct snapshot_holder_request *request,
			 enum snapshot_loan_need need);
void snapshot_loan__put(struct snapshot_loan *loan);

#endif /* __PERF_SNAPSHOT_BINARIES_HELD_H */
