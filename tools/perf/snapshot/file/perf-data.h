/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Laying a snapshot out as an ordinary perf.data. This changes the template's session,
 * so only one thread may write a run's files.
 */
#ifndef __PERF_SNAPSHOT_FILE_PERF_DATA_H
#define __PERF_SNAPSHOT_FILE_PERF_DATA_H

#include "util/compress.h"
#include "snapshot/file/info.h"
#include "snapshot/file/template.h"

/**
 * struct snapshot_perf_data - A file that is being written
 * @template: the run's
 * @fd: the file
 * @err: the first error. After one, nothing more is written.
 * @head: all that comes before the data
 * @size: how much has been written
 * @zstd: for -z
 * @raw_bytes: that went into it
 * @compressed_bytes: that came out
 */
struct snapshot_perf_data {
	const struct snapshot_template *template;
	int fd;
	int err;
	struct strbuf head;
	u64 size;
	struct zstd_data zstd;
	u64 raw_bytes, compressed_bytes;
};

/**
 * snapshot_perf_data__begin() - write the start
 * @file: the file
 * @template: the run's template
 * @fd: an open file, at its start
 * @expected: how much will be added, or 0 if that is not known
 *
 * snapshot_perf_data__finish() is always due.
 */
void snapshot_perf_data__begin(struct snapshot_perf_data *file,
			       const struct snapshot_template *template, int fd, u64 expected);

/**
 * snapshot_perf_data__add() - add records
 * @file: the file
 * @records: whole ones
 * @len: their size
 */
void snapshot_perf_data__add(struct snapshot_perf_data *file, const void *records, size_t len);

/**
 * snapshot_perf_data__add_aux() - add AUX trace, which is never compressed
 * @file: the file
 * @event: an AUXTRACE record, with the trace after it
 * @len: the size of both
 */
void snapshot_perf_data__add_aux(struct snapshot_perf_data *file, union perf_event *event,
				 size_t len);

/**
 * snapshot_perf_data__finish() - write the features, the description and the header
 * @file: the file
 * @info: the description
 *
 * Return: 0, or the first error of any step.
 */
int snapshot_perf_data__finish(struct snapshot_perf_data *file, const struct snapshot_info *info);

#endif /* __PERF_SNAPSHOT_FILE_PERF_DATA_H */
