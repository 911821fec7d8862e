/* SPDX-License-Identifier: GPL-2.0 */
/* What -o names: a file that appears whole, or a device, a pipe or standard output. */
#ifndef __PERF_SNAPSHOT_CMD_OUTPUT_FILE_H
#define __PERF_SNAPSHOT_CMD_OUTPUT_FILE_H

#include <stdio.h>

#include "snapshot/base/atomic-file.h"

struct snapshot_output_file {
	const char *path;			/* as it was given */
	FILE *fp;				/* to write to */
	struct snapshot_atomic_file draft;	/* its fd is -1 if the writing is direct */
};

/* This reports its own errors. */
int snapshot_output_file__open(struct snapshot_output_file *output, const char *path);

/* As snapshot_output_file__open(), but it refuses the file that is open as @input. */
int snapshot_output_file__open_beside(struct snapshot_output_file *output, const char *path,
				      int input);

/*
 * Finish it, and give it its name. @err is that of any writing that went past the stream. This
 * reports its own errors.
 */
int snapshot_output_file__commit(struct snapshot_output_file *output, int err);

/* A file that was not committed is removed. */
void snapshot_output_file__close(struct snapshot_output_file *output);

#endif /* __PERF_SNAPSHOT_CMD_OUTPUT_FILE_H */
