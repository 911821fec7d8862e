/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_FILE_PERF_DATA_H
#define __PERF_SNAPSHOT_FILE_PERF_DATA_H

#include "util/compress.h"
#include "snapshot/file/info.h"
#include "snapshot/file/template.h"

/* A perf.data that is being written. After an error, nothing more is. */
struct snapshot_perf_data {
	const struct snapshot_template *template;
	int fd;
	int err;
	struct strbuf head;
	u64 size;
	struct zstd_data zstd;
	u64 raw_bytes, compressed_bytes;
};

void snapshot_perf_data__begin(struct snapshot_perf_data *file,
			       const struct snapshot_template *template, int fd,
			       u64 expected);
void snapshot_perf_data__add(struct snapshot_perf_data *file, const void *records, size_t len);
void snapshot_perf_data__add_aux(struct snapshot_perf_data *file, union perf_event *event,
				 size_t len);
int snapshot_perf_data__finish(struct snapshot_perf_data *file, const struct snapshot_info *info);

#endif /* __PERF_SNAPSHOT_FILE_PERF_DATA_H */
