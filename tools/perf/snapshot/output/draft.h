/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf-draft thread, which gets the next file ready. Most of what writing a file costs is
 * finding pages for it. While the rings are copied and their history is gathered there is
 * nothing to write, so the file is filled with zeroes then.
 */
#ifndef __PERF_SNAPSHOT_OUTPUT_DRAFT_H
#define __PERF_SNAPSHOT_OUTPUT_DRAFT_H

#include "util/mutex.h"
#include "snapshot/base/atomic-file.h"
#include "snapshot/base/thread.h"

/**
 * struct snapshot_draft - That thread
 * @path: the file is made beside this. NULL until it is started.
 * @thread: fills it
 * @expected: its likely size, or 0 if none is due. Accessed atomically.
 * @lock: guards @file and @filled. It is held across a write, so the main thread never takes it.
 * @file: the file, if it is open
 * @filled: how many zeroes it has
 */
struct snapshot_draft {
	const char *path;
	struct snapshot_thread thread;
	size_t expected;
	struct mutex lock;	/* for the file */
	struct snapshot_atomic_file file;
	size_t filled;
};

/**
 * snapshot_draft__start() - start the thread
 * @draft: all zeroes
 * @path: of the snapshots, which must outlive it
 *
 * Return: 0, or a negative errno.
 */
int snapshot_draft__start(struct snapshot_draft *draft, const char *path);

/**
 * snapshot_draft__stop() - end the thread, and drop a file that nobody has taken
 * @draft: the draft, started or not
 */
void snapshot_draft__stop(struct snapshot_draft *draft);

/**
 * snapshot_draft__expect() - say that a file is due. It never waits
 * @draft: the draft
 * @bytes: what that is likely to hold
 */
void snapshot_draft__expect(struct snapshot_draft *draft, u64 bytes);

/**
 * snapshot_draft__take() - take the file, as far as it has got
 * @draft: the draft
 *
 * Return: It, for the caller to close. Its descriptor is -1 if none was opened.
 */
struct snapshot_atomic_file snapshot_draft__take(struct snapshot_draft *draft);

#endif /* __PERF_SNAPSHOT_OUTPUT_DRAFT_H */
