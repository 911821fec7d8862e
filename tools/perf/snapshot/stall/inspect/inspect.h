/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An inspection reads /proc and the cgroups, and fills the tables of file/inspection.h. Any of
 * those files can hang, so it is the work of a child of perf-stack, which ends right afterwards and
 * frees nothing. It changes nothing, and stops no thread.
 */
#ifndef __PERF_SNAPSHOT_STALL_INSPECT_INSPECT_H
#define __PERF_SNAPSHOT_STALL_INSPECT_INSPECT_H

#include <dirent.h>
#include <stdio.h>

#include "snapshot/base/array.h"
#include "snapshot/base/id-map.h"
#include "snapshot/file/stall-tables.h"

/* The output is a series of these, each followed by one row. */
struct inspection_item {
	u32 table, size;
};

/* A thread waits on a descriptor. */
struct inspection_wait {
	u32 pid, tid;
	int fd;
};

struct inspection {
	FILE *out;
	u64 time;			/* for the rows */
	pid_t only;			/* the one process to look at, or 0 */
	struct hashmap texts;		/* the ids of those that have been written */
	struct strbuf processes;	/* pid_t, without the kernel's */
	struct strbuf waits;		/* struct inspection_wait */
};

/* An Internet or a Unix socket. */
struct inspection_socket {
	struct snapshot_socket ends;	/* zeroes for a Unix socket */
	bool listens;
	bool accepted;
	bool overflowed;		/* see struct snapshot_listener */
	u64 peer;			/* the inode of the other end or its listener, or 0 */
};

/* Write the items to @fd. @pid is the one process to look at, or 0 for all. */
void snapshot_inspect(int fd, pid_t pid, u64 time);

void inspection__add(struct inspection *inspection, enum snapshot_table table, const void *row,
		     size_t size);

/* Returns its id. */
u32 inspection__add_text(struct inspection *inspection, const char *text);

/* Whether the inspection has used that much of a CPU. */
bool inspection__has_used(u64 ms);

/* Read the start of a small file into @buf, with a final NUL. Returns whether it had anything. */
bool __printf(3, 4) inspection__read(char *buf, size_t size, const char *format, ...);

/* Open a file or a directory whose path is made like printf()'s. */
FILE *__printf(1, 2) inspection__open(const char *format, ...);
DIR *__printf(1, 2) inspection__opendir(const char *format, ...);

/* The next entry that is a number, or -1. @dir may be NULL, and is closed at its end. */
int inspection__next_number(DIR *dir);

/* The steps, in their order. */
void inspection__tasks(struct inspection *inspection);
void inspection__cgroups(struct inspection *inspection);
void inspection__file_locks(struct inspection *inspection);
void inspection__descriptors(struct inspection *inspection);

/* Add a blocker if the futex call of @task, with those arguments, is for a lock with an owner. */
void inspection__mutex(struct inspection *inspection, const struct snapshot_task *task,
		       const unsigned long long *arguments);

/* Fill @sockets with a struct inspection_socket for each inode, from every network namespace. */
void inspection__find_sockets(const struct inspection *inspection, struct hashmap *sockets);

#endif /* __PERF_SNAPSHOT_STALL_INSPECT_INSPECT_H */
