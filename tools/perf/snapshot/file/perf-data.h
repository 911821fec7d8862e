/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_FILE_PERF_DATA_H
#define __PERF_SNAPSHOT_FILE_PERF_DATA_H

#include "util/compress.h"
#include "snapshot/file/info.h"
#include "snapshot/file/template.h"

/* A perf.data that is being written. After an error, nothing more is. */
struct snapshot_file {
	const struct snapshot_format *format;
	int fd;
	int err;
	struct strbuf head;
	u64 size;
	struct zstd_data zstd;
	u64 raw_bytes, compressed_bytes;
};

void snapshot_file__begin(struct snapshot_file *file, const struct snapshot_format *format, int fd,
			  u64 expected);
void snapshot_file__add(struct snapshot_file *file, const void *records, size_t len);
void snapshot_file__add_aux(struct snapshot_file *file, union perf_event *event, size_t len);
int snapshot_file__finish(struct snapshot_file *file, const struct snapshot_info *info);

#endif /* __PERF_SNAPSHOT_FILE_PERF_DATA_H */
