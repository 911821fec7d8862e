/* SPDX-License-Identifier: GPL-2.0 */
/* The files that perf snapshot recover has left beside a history, for machines that have died. */
#ifndef __PERF_SNAPSHOT_CMD_CRASHES_H
#define __PERF_SNAPSHOT_CMD_CRASHES_H

#include <limits.h>
#include <linux/types.h>

#include "util/strbuf.h"

#define SNAPSHOT_CRASH_NAME	"perf.crash"

struct snapshot_chunk_dir;

struct snapshot_crash {
	u64 time;	/* since 1970 */
	char path[PATH_MAX];
};

/* Append a struct snapshot_crash for each. */
void snapshot_crashes__list(struct strbuf *crashes, const struct snapshot_chunk_dir *history);

/* The last that some of that time has led up to, or that the machine was down after. */
bool snapshot_crash__find(struct snapshot_crash *crash, const struct snapshot_chunk_dir *history,
			  u64 from, u64 to);

/* Print what perf snapshot why says of a recovered file, from a process that has little time. */
void snapshot_crash__print_verdict(const char *path);

#endif /* __PERF_SNAPSHOT_CMD_CRASHES_H */
