/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tables that say how the machine stood at a trigger and at a snapshot's end. They have what
 * no event tells: who holds what has not been released. They are in files.
 *
 * Rows refer to texts by snapshot_text__id(), so that the tables of two inspections can simply be
 * joined. An id of 0 means that there is no text.
 */
#ifndef __PERF_SNAPSHOT_FILE_INSPECTION_H
#define __PERF_SNAPSHOT_FILE_INSPECTION_H

#include "snapshot/file/socket.h"

/* FNV-1a, cut to what a hashmap's key holds on any machine. */
static inline u32 snapshot_text__id(const char *text)
{
	u64 hash = 14695981039346656037ULL;

	while (*text)
		hash = (hash ^ (u8)*text++) * 1099511628211ULL;
	return (u32)(hash ^ hash >> 32) ?: 1;
}

struct snapshot_task {
	u64 time;		/* of the inspection */
	u64 futex;		/* the address that it waits on, or 0 */
	u64 sp, pc;		/* where it waits in user space, or 0 */
	u32 pid, tid;
	u32 parent;		/* its process's */
	u32 cgroups;		/* the text of /proc/PID/cgroup */
	/* A text: its functions, the innermost first, with spaces between. */
	u32 kernel_stack;
	char state;		/* as in /proc/PID/stat */
	u8 low_priority;	/* it is niced, or has an idle or batch policy */
	u8 in_kernel;		/* it is a kernel thread */
	u8 unused;
	char comm[16];
};

/* Add to the end. */
enum snapshot_blocker_kind {
	SNAPSHOT_BLOCKER_MUTEX = 1,
	SNAPSHOT_BLOCKER_JOIN,		/* the holder is a thread that has yet to end */
	SNAPSHOT_BLOCKER_PIPE,		/* the holder has its other end */
	SNAPSHOT_BLOCKER_SOCKET,	/* likewise, if that is on this machine */
	SNAPSHOT_BLOCKER_FILE_LOCK,
};

/* What a thread was waiting for. */
struct snapshot_blocker {
	u64 time;
	u32 kind;			/* an enum snapshot_blocker_kind */
	u32 tid;			/* that waits */
	u32 holder;			/* a thread or a process, or 0 */
	u32 accepted;			/* the socket is a server's end */
	struct snapshot_socket socket;	/* or zeroes, if it is no Internet socket */
};

/* A process that takes connections, or has taken one. */
struct snapshot_listener {
	u32 pid;
	u16 port;		/* or 0 for a Unix socket */
	u8 listens;		/* it has the listening socket itself */
	u8 overflowed;		/* an accept queue of its network namespace has ever been full */
};

/* A file lock that was held. */
struct snapshot_file_lock {
	u64 time;
	u64 inode;
	u64 start, end;		/* the bytes that it covers */
	u32 pid;
	u32 unused;
};

/* A cgroup of the second version. */
struct snapshot_cgroup {
	u32 id;			/* the low half of that which samples have */
	u32 path;		/* a text */
};

enum snapshot_limit_kind {
	SNAPSHOT_LIMIT_MEMORY = 1,
	SNAPSHOT_LIMIT_IO,
};

/* A limit that a cgroup of either version has. */
struct snapshot_limit {
	u32 kind;		/* an enum snapshot_limit_kind */
	u32 path;		/* a text */
	u32 dev;		/* for I/O, as tracepoints have it */
	u32 setting;		/* a text: its file and its value */
	u64 bytes;		/* for memory */
};

#endif /* __PERF_SNAPSHOT_FILE_INSPECTION_H */
