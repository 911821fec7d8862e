/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files that perf-files' jobs have in hand. A job can be stuck on a slow disk for long, and
 * must pin nothing meanwhile that its process has let go of. Any thread may call these.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_LOAN_H
#define __PERF_SNAPSHOT_BINARIES_LOAN_H

#include <linux/list.h>
#include "snapshot/binaries/binary.h"
#include "snapshot/binaries/jit-symbols.h"

/* A check waits for each process's mmap_lock. The next goes round one that is stuck. */
#define SNAPSHOT_HELD_CHECKERS	3

/**
 * struct snapshot_loan - A file for one job, which may outlast the holding of it
 * @node: among all loans
 * @number: is unique to this loan
 * @since: when it was taken, by rdclock()
 * @revoking: its descriptors are being replaced
 * @jit: the process, if this is its map; or 0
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
	pid_t jit;
	struct snapshot_binary binary;
	struct snapshot_image debug;
	struct snapshot_jit_growth growth;
};

/* From now on it can be revoked. */
void snapshot_loan__watch(struct snapshot_loan *loan);
void snapshot_loan__put(struct snapshot_loan *loan);

/* Revoke those that are due. */
void snapshot_loans__check(void);
bool snapshot_loans__none(void);

/* Bracket a look at what @task has mapped. NULL means that other checks are stuck: skip it. */
pid_t *snapshot_check__begin(pid_t task);
void snapshot_check__end(pid_t *place);

#endif /* __PERF_SNAPSHOT_BINARIES_LOAN_H */
