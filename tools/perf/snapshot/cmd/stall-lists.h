/* SPDX-License-Identifier: GPL-2.0 */
/* Gathering the stalls of histories, snapshots and packs. */
#ifndef __PERF_SNAPSHOT_CMD_STALL_LISTS_H
#define __PERF_SNAPSHOT_CMD_STALL_LISTS_H

#include "snapshot/why/list.h"
#include "snapshot/cmd/history.h"

struct snapshot_stall {
	struct why_listed row;
	const char *source;	/* as "why" takes it, or "" if that finds it by itself */
};

/* The caller sets the first three. */
struct snapshot_stall_list {
	u64 since, until;	/* only stalls that touch this time are wanted */
	bool force;
	struct strbuf stalls;	/* struct snapshot_stall */
	struct strbuf sources;	/* the strings that those point to */
	u64 from, to;		/* the first and the last time that was looked at, or 0 */
	u64 looked;		/* how much time that was, summed over the hosts */
	unsigned int nr_read;	/* files and chunks */
	unsigned int nr_failed;	/* those that could not be read, of which the user has been told */
};

void snapshot_stall_list__add_history(struct snapshot_stall_list *list,
				      const struct snapshot_chunk_dir *history);

/* Those beside @history. */
void snapshot_stall_list__add_crashes(struct snapshot_stall_list *list,
				      const struct snapshot_chunk_dir *history);

/* A file, or a directory of any of those. */
void snapshot_stall_list__add_path(struct snapshot_stall_list *list, const char *path);

/* Sort them by time. A stall that several files have is left once. */
void snapshot_stall_list__finish(struct snapshot_stall_list *list);

void snapshot_stall_list__exit(struct snapshot_stall_list *list);

/* Write the lists that the newest chunks in @dir lack. */
int snapshot_stall_lists__prepare(const char *dir);

#endif /* __PERF_SNAPSHOT_CMD_STALL_LISTS_H */
