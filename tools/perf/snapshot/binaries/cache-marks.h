/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping the build-id cache within its quota, and off the disk's reserve. Each entry that a
 * recorder has made has a mark, which says who needed it last. No other entry is ever counted
 * or removed. An entry is named by its build id in hexadecimal.
 */
#ifndef __PERF_SNAPSHOT_BINARIES_CACHE_MARKS_H
#define __PERF_SNAPSHOT_BINARIES_CACHE_MARKS_H

#include <stdbool.h>
#include <linux/types.h>

#define SNAPSHOT_CACHE_MARK	"snapshot"

/* The contents of an entry's SNAPSHOT_CACHE_MARK file. */
struct snapshot_cache_mark {
	u64 run;	/* stands for a run of the recorder */
	u64 pass;	/* grows with each of its snapshots */
};

/* Say that an entry is needed. Unless it was just @made, one without a mark is left so. */
void snapshot_cache_mark__set(struct snapshot_cache_mark mark, const char *hex, bool made);

/*
 * Remove the entries that were needed longest ago, but not those of @mark, until @bytes more fit
 * in @quota. @unwritten of them are not on the disk yet. The caller has locked @cache against
 * other threads and recorders. Returns 0, -EDQUOT or -ENOSPC.
 */
int snapshot_cache_mark__make_room(int cache, struct snapshot_cache_mark mark, u64 quota,
				   u64 bytes, u64 unwritten);

#endif /* __PERF_SNAPSHOT_BINARIES_CACHE_MARKS_H */
