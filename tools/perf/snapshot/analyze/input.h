/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_ANALYZE_INPUT_H
#define __PERF_SNAPSHOT_ANALYZE_INPUT_H

#include "util/data.h"
#include "util/tool.h"
#include "snapshot/file/info.h"

/* A perf.data that is being read, which need not be a snapshot. */
struct snapshot_input {
	struct perf_tool tool;
	struct perf_data data;
	struct perf_session *session;
	struct snapshot_info info;	/* its cause is 0 unless the file is a snapshot */
};

void snapshot_input__init(struct snapshot_input *input);
int snapshot_input__open(struct snapshot_input *input, const char *path);
int snapshot_input__process(struct snapshot_input *input);
void snapshot_input__exit(struct snapshot_input *input);

/* Room for a time in either form. */
struct snapshot_date {
	char s[48];
};

struct snapshot_date snapshot_utc_text(u64 wall_time);
struct snapshot_date snapshot_stamp_text(u64 time);

#endif /* __PERF_SNAPSHOT_ANALYZE_INPUT_H */
