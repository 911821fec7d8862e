/* SPDX-License-Identifier: GPL-2.0 */
/* Making one ordinary snapshot of some chunks of a history. */
#ifndef __PERF_SNAPSHOT_ANALYZE_JOIN_H
#define __PERF_SNAPSHOT_ANALYZE_JOIN_H

#include "snapshot/base/id-map.h"
#include "snapshot/file/chunk.h"
#include "snapshot/file/info.h"

struct snapshot_join {
	const char *dir;
	const struct snapshot_chunk *chunks;	/* of one run, in order */
	size_t nr;
	u64 from, to;	/* since 1970. What is outside is cut. */
	bool force;	/* even if they are another user's */
};

/*
 * @fd is empty, and can seek. A chunk that is damaged or gone is left out, with a warning. Errors
 * in reading have been reported, and give -EINVAL; any other is of the writing.
 */
int snapshot_join__write(const struct snapshot_join *join, int fd);

/* For join.c: the tables of the result. It begins as zeroes. */
struct snapshot_joined_tables {
	struct hashmap rows;	/* those that it has, by their hashes */
	struct strbuf names;
};

/* Add a chunk's to @to. Of one that is not @recent, only the tasks that are new are taken. */
int snapshot_joined_tables__add(struct snapshot_joined_tables *tables, struct snapshot_info *to,
				const struct snapshot_info *chunk, bool recent);

/* Give @to the names, and free the rest. */
int snapshot_joined_tables__finish(struct snapshot_joined_tables *tables, struct snapshot_info *to);

#endif /* __PERF_SNAPSHOT_ANALYZE_JOIN_H */
