/* SPDX-License-Identifier: GPL-2.0 */
/* Finding what --snapshot-history has kept, and choosing chunks of it by the time of day. */
#ifndef __PERF_SNAPSHOT_CMD_HISTORY_H
#define __PERF_SNAPSHOT_CMD_HISTORY_H

#include <limits.h>

#include "snapshot/analyze/join.h"

struct snapshot_chunk_dir {
	char dir[PATH_MAX];
	bool named;		/* by the user, so commands that are shown must name it too */
	pid_t recorder;		/* that is adding to it, or 0 */
	struct strbuf chunks;	/* struct snapshot_chunk, the oldest first */
	bool force;		/* even if they are another user's */
};

/* Whether the directory @path is a history itself. */
bool snapshot_chunk_dir__is(const char *path);

/*
 * Open the history in @path, or of the recorder @pid; with neither, that of the running recorder or
 * else of the service. Returns -ENOENT without a word if it was not named and there is none. Other
 * errors have been reported.
 */
int snapshot_chunk_dir__open(struct snapshot_chunk_dir *history, const char *path, pid_t pid);

/* Say that there is none. */
int snapshot_chunk_dir__missing(void);

/* If the disk does not reach @to, get the rest from its recorder. A failure is only a warning. */
void snapshot_chunk_dir__update(struct snapshot_chunk_dir *history, u64 to);

/* For snapshot_parse_when(): 0 for the clock, unless it was named and has no recorder. */
u64 snapshot_chunk_dir__latest(const struct snapshot_chunk_dir *history);

/* Whether it has some of that time. If not, it says why. */
bool snapshot_chunk_dir__has(const struct snapshot_chunk_dir *history, u64 from, u64 to);

/* The last chunk that has some of that time. If there is none, it says why and returns NULL. */
const struct snapshot_chunk *snapshot_chunk_dir__find(const struct snapshot_chunk_dir *history,
						      u64 from, u64 to);

/* The chunks of the same run as @chunk that have some of that time, which @chunk does. */
struct snapshot_join snapshot_chunk_dir__around(const struct snapshot_chunk_dir *history,
						const struct snapshot_chunk *chunk, u64 from,
						u64 to);

void snapshot_chunk_dir__close(struct snapshot_chunk_dir *history);

#endif /* __PERF_SNAPSHOT_CMD_HISTORY_H */
