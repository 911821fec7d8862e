/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What -o names: a file that appears whole, or a device, a pipe or standard output.
 */
#ifndef __PERF_SNAPSHOT_CMD_OUTPUT_FILE_H
#define __PERF_SNAPSHOT_CMD_OUTPUT_FILE_H

#include <stdio.h>

#include "snapshot/base/atomic-file.h"

/**
 * struct snapshot_output_file - An output
 * @path: as it was given
 * @fp: to write to
 * @draft: its fd is -1 if the writing is direct
 */
struct snapshot_output_file {
	const char *path;
	FILE *fp;
	struct snapshot_atomic_file draft;
};

/**
 * snapshot_output_file__open() - open it
 * @output: the output
 * @path: as it was given
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_output_file__open(struct snapshot_output_file *output, const char *path);

/**
 * snapshot_output_file__open_beside() - the same, unless it is the command's input
 * @output: the file
 * @path: its name, or "-"
 * @input: a descriptor of that
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_output_file__open_beside(struct snapshot_output_file *output, const char *path,
				      int input);

/**
 * snapshot_output_file__commit() - finish it, and give it its name
 * @output: the output
 * @err: that of any writing that went past the stream, or 0
 *
 * Return: 0, or an error that has been reported.
 */
int snapshot_output_file__commit(struct snapshot_output_file *output, int err);

/**
 * snapshot_output_file__close() - close it, and remove it if it was not committed
 * @output: the output
 */
void snapshot_output_file__close(struct snapshot_output_file *output);

#endif /* __PERF_SNAPSHOT_CMD_OUTPUT_FILE_H */
