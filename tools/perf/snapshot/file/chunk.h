/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The directory of --snapshot-history. Each chunk is a compressed snapshot, whose name says all
 * that is needed to choose and to check it:
 *
 *	SERIAL-START-LENGTHms-RUN-SUM.data
 *
 * Beside it may be a list of its stalls, which can always be made again. Any thread may call.
 */
#ifndef __PERF_SNAPSHOT_FILE_CHUNK_H
#define __PERF_SNAPSHOT_FILE_CHUNK_H

#include <stdbool.h>
#include <linux/types.h>

struct strbuf;

/* Added to the name of the recorder's output. */
#define SNAPSHOT_HISTORY_SUFFIX	".history"

#define SNAPSHOT_CHUNK_SUFFIX	".data"
#define SNAPSHOT_STALLS_SUFFIX	".stalls"

struct snapshot_chunk {
	u64 serial;	/* rises from chunk to chunk, whatever the clock does */
	u64 from, to;	/* since 1970, to the millisecond */
	u32 run;	/* chunks of one run have the same events, and no jump in time */
	u32 sum;	/* of the file's bytes */
	int fd;		/* of one that is only in memory, or -1 */
};

struct snapshot_chunk_name {
	char s[96];
};

struct snapshot_chunk_name snapshot_chunk__name(const struct snapshot_chunk *chunk,
						const char *suffix);
bool snapshot_chunk__parse(struct snapshot_chunk *chunk, const char *name);

/* Work out the sum of the open file @fd. */
int snapshot_chunk__sum(int fd, u32 *sum);

/* Append a struct snapshot_chunk for each in the directory, the oldest first. */
int snapshot_chunks__list(struct strbuf *chunks, const char *dir);

#endif /* __PERF_SNAPSHOT_FILE_CHUNK_H */
