/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Taking entries out of the build-id cache again. Each entry that a recorder has made has a
 * mark, which says who needed it last. No other entry is ever counted or removed. Callers hold
 * the cache's lock, and an entry is named by its build id in hexadecimal.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_CACHE_MARKS_H
#define __PERF_SNAPSHOT_BINARIES_CACHE_MARKS_H

#include <stdbool.h>
#include <linux/types.h>

#define SNAPSHOT_CACHE_MARK	"snapshot"

/**
 * struct snapshot_cache_mark - The contents of that file
 * @run: stands for a run of the recorder
 * @pass: grows with each of its snapshots
 * @shared: files that the run will not prune may need the entry, so only the quota takes it
 */
struct snapshot_cache_mark {
	u64 run, pass, shared;
};

/**
 * snapshot_cache_mark__set() - say that an entry is needed
 * @mark: by whom
 * @hex: the entry
 * @made: it is new. Otherwise one without a mark is left so.
 */
void snapshot_cache_mark__set(struct snapshot_cache_mark mark, const char *hex, bool made);

/**
 * snapshot_cache_mark__release() - say that a run's files need it no more
 * @mark: the run, and its latest snapshot. If it is shared, copies of those files are left.
 * @hex: the entry, which is removed unless another has needed it, or a later snapshot has
 */
void snapshot_cache_mark__release(struct snapshot_cache_mark mark, const char *hex);

/**
 * snapshot_cache_mark__make_room() - remove the entries that were needed longest ago
 * @mark: the snapshot whose own are to stay
 * @bytes: that are about to be added
 * @quota: for all of them
 *
 * Return: Whether they fit.
 */
bool snapshot_cache_mark__make_room(struct snapshot_cache_mark mark, u64 bytes, u64 quota);

#endif /* __PERF_SNAPSHOT_BINARIES_CACHE_MARKS_H */
