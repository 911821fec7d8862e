/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_CMD_OUTPUT_FILE_H
#define __PERF_SNAPSHOT_CMD_OUTPUT_FILE_H

#include <stdio.h>

#include "snapshot/base/atomic-file.h"

/* What -o names. */
struct snapshot_output_file {
	const char *path;
	FILE *fp;
	struct snapshot_atomic_file draft;	/* its fd is -1 if the writing is direct */
};

int snapshot_output_file__open(struct snapshot_output_file *output, const char *path);
int snapshot_output_file__commit(struct snapshot_output_file *output, int err);
void snapshot_output_file__close(struct snapshot_output_file *output);

#endif /* __PERF_SNAPSHOT_CMD_OUTPUT_FILE_H */
