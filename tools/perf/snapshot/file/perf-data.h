/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Laying a snapshot out as an ordinary perf.data. This changes the template's session,
 * so only one thread may write a run's files.
 */
#ifndef __PERF_SNAPSHOT_FILE_PERF_DATA_H
#define __PERF_SNAPSHOT_FILE_PERF_DATA_H

#include <errno.h>
#include "util/compress.h"
#include "snapshot/file/info.h"
#include "snapshot/file/template.h"

/**
 * struct snapshot_room - Whoever can free space on the disk
 * @make: frees some if that can lead to so many more bytes, and says whether it has
 */
struct snapshot_room {
	bool (*make)(struct snapshot_room *room, u64 bytes);
};

/* Try to cure @err by making room for @bytes. Returns whether to retry. @room may be NULL. */
static inline bool snapshot_room__made(struct snapshot_room *room, int err, u64 bytes)
{
	return room && (err == -ENOSPC || err == -EDQUOT) && room->make(room, bytes);
}

/* A file that is being written. */
struct snapshot_perf_data {
	const struct snapshot_template *template;
	int fd;
	int err;		/* the first error. After one, nothing more is written. */
	struct strbuf head;	/* all that comes before the data */
	u64 size;		/* how much has been written */
	u64 allowed;		/* how large it may get before the disk is looked at again */
	u64 written_back;	/* how much is on its way to the disk */
	/* Frees space when the disk is nearly full. If it is NULL, no reserve is kept. */
	struct snapshot_room *room;
	bool is_chunk;
	unsigned int level;	/* of compression, or 0 */
	struct zstd_data zstd;
	u64 raw_bytes;		/* the bytes that went into @zstd */
	u64 compressed_bytes;	/* the bytes that came out of it */
};

/*
 * @fd is at its start. @expected is how much will be added, or 0 if that is not known. Always call
 * snapshot_perf_data__finish() afterwards. A chunk is compressed whatever -z says.
 */
void snapshot_perf_data__begin(struct snapshot_perf_data *file,
			       const struct snapshot_template *template, int fd, u64 expected,
			       struct snapshot_room *room, bool is_chunk);

void snapshot_perf_data__add(struct snapshot_perf_data *file, const void *records, size_t len);

/* Keep a large file from piling up dirty pages. */
void snapshot_perf_data__write_back(struct snapshot_perf_data *file);

/* Add an AUXTRACE record with the trace after it. That is never compressed. */
void snapshot_perf_data__add_aux(struct snapshot_perf_data *file, union perf_event *event,
				 size_t len);

/* Write the features, the description and the header. Returns the first error of any step. */
int snapshot_perf_data__finish(struct snapshot_perf_data *file, const struct snapshot_info *info);

#endif /* __PERF_SNAPSHOT_FILE_PERF_DATA_H */
