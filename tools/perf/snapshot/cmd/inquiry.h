/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The choices of file, time and thread that perf snapshot why and timeline share, and the way from
 * those to a file that can be read. Errors have been reported.
 */
#ifndef __PERF_SNAPSHOT_CMD_INQUIRY_H
#define __PERF_SNAPSHOT_CMD_INQUIRY_H

#include <subcmd/parse-options.h>

#include "snapshot/base/when.h"
#include "snapshot/why/report.h"
#include "snapshot/cmd/history.h"
#include "snapshot/cmd/unpack.h"

/* It begins as zeroes, and the options fill in the first four. */
struct snapshot_inquiry {
	const char *path;	/* a file, a pack, a history, or NULL */
	const char *at, *time;
	struct why_query query;	/* gets the file that is to be read, and the times in its clock */

	bool has_when;		/* a time of day was given */
	struct snapshot_when when;
	bool in_history;
	struct snapshot_chunk_dir history;
	const struct snapshot_chunk *chunk;	/* that has the time */
	u64 from, to;		/* the part of the history that has been joined */
	struct why_span searched;	/* a longer time that has no stall, or zeroes */
	int fd;			/* of the file, if that is in memory; or 0 */
	struct snapshot_fd_path fd_path;
	char name[PATH_MAX + 64], range[64];
};

/* The options, with their end. @options has room for SNAPSHOT_INQUIRY_OPTIONS. */
#define SNAPSHOT_INQUIRY_OPTIONS	9
/* They go into the command's own table, since --list-opts leaves out those of a parent. */
void snapshot_inquiry__options(struct snapshot_inquiry *inquiry, struct option *options);

/* Whether more than a file and a --time is chosen, so that only a stall says what is meant. */
bool snapshot_inquiry__needs_stall(const struct snapshot_inquiry *inquiry);

/* Find the file, and complete the query. */
int snapshot_inquiry__open(struct snapshot_inquiry *inquiry);

/* After that. More of a history is read if the stall needs it. Returns NULL after an error. */
struct why_report *snapshot_inquiry__answer(struct snapshot_inquiry *inquiry);

void snapshot_inquiry__close(struct snapshot_inquiry *inquiry);

#endif /* __PERF_SNAPSHOT_CMD_INQUIRY_H */
