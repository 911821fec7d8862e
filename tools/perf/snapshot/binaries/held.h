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

#include "snapshot/binaries/holder.h"
#include "snapshot/binaries/loan.h"

/* Files are checked this often, so that one is closed within two seconds of its last use. */
#define SNAPSHOT_HELD_CHECK_MS	600

/* @parts of each binary are stored. @vdso gets the vdso's build id. Returns 0, or -ENOMEM. */
int snapshot_held__init(size_t store_size, unsigned int parts, struct build_id *vdso);

/* Do what a request to open, to identify or to look asks. */
void snapshot_held__open(const struct snapshot_holder_request *request,
			 struct snapshot_file_state *state);
void snapshot_held__open_jit(const struct snapshot_holder_request *request,
			     struct snapshot_file_state *state);
void snapshot_held__look(const struct snapshot_holder_request *request,
			 struct snapshot_file_state *state);

/* Close and forget a file that no snapshot can need any more. */
void snapshot_held__forget(u64 serial);

bool snapshot_held__is_empty(void);

/* Calls @unused for each file that must now be given to snapshot_held__let_go(). */
void snapshot_held__check(void (*unused)(u64 serial, u64 queue));

/*
 * Store the file with the request's serial number, unless it is @late, and close it. Returns true
 * if it is too large for the store: @loan then has it, and must be put.
 */
bool snapshot_held__let_go(struct snapshot_holder_request *request, struct snapshot_loan *loan,
			   bool late);

enum snapshot_loan_need {
	SNAPSHOT_NEED_FRAMES,
	SNAPSHOT_NEED_SYMBOLS,
	SNAPSHOT_NEED_CODE,	/* so the file itself is preferred to its stored copy */
	SNAPSHOT_NEED_STORED,
};

/* Returns whether the file is to be had. The loan must be put in any case. */
bool snapshot_loan__take(struct snapshot_loan *loan, const struct snapshot_holder_request *request,
			 enum snapshot_loan_need need);

#endif /* __PERF_SNAPSHOT_BINARIES_HELD_H */
