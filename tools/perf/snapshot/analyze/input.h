/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Opening a perf.data to read, and saying what is wrong with one that cannot be. The
 * readers have one thread.
 */
#ifndef __PERF_SNAPSHOT_ANALYZE_INPUT_H
#define __PERF_SNAPSHOT_ANALYZE_INPUT_H

#include "util/data.h"
#include "snapshot/base/tool.h"
#include "snapshot/base/when.h"
#include "snapshot/file/info.h"

/* A file that is being read, which need not be a snapshot. */
struct snapshot_input {
	struct snapshot_tool tool;	/* the caller may change its handlers before it is opened */
	struct perf_data data;
	struct perf_session *session;	/* NULL until it is open */
	struct snapshot_info info;	/* its cause is 0 unless the file is a snapshot */
};

/* Set up a tool that follows tasks and mappings, in order of time. */
void snapshot_input__init(struct snapshot_input *input);

/*
 * @path may be "-", or NULL for perf.data. snapshot_input__exit() is due even if this fails. This
 * reports its own errors.
 */
int snapshot_input__open(struct snapshot_input *input, const char *path);

/* This reports its own errors. */
int snapshot_input__process(struct snapshot_input *input);

void snapshot_input__exit(struct snapshot_input *input);

/* What to add to the file's times for the time of day, or 0 if that is not known. */
u64 snapshot_input__to_wall(const struct snapshot_input *input);

/* As --time takes it. */
struct snapshot_date snapshot_stamp_text(u64 time);

#endif /* __PERF_SNAPSHOT_ANALYZE_INPUT_H */
