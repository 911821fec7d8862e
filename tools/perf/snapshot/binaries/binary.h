/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_BINARIES_BINARY_H
#define __PERF_SNAPSHOT_BINARIES_BINARY_H

#include <sys/stat.h>
#include <linux/list.h>
#include <perf/event.h>

#include "util/build-id.h"

/* A mapped file, or a JIT's map, kept open so that its symbols outlive its name. */
struct snapshot_binary {
	struct list_head node;
	int fd;			/* -1 if it is not, or not yet, open */
	struct stat st;
	struct build_id id;	/* of size 0 if it has none */
	u64 inode, device;	/* as MMAP2 records give them; 0 if none has */
	bool in_use;
	u64 wanted_in;		/* the last snapshot that named it */

	/* A JIT: */
	u64 serial;
	int tmp_fd;		/* the /tmp that it sees */
	pid_t pid, own_pid;	/* as we and as it know it */
	uid_t uid;
};

int snapshot_binary__open_file(struct snapshot_binary *binary,
			       const struct perf_record_mmap2 *mmap2);
int snapshot_binary__open_vdso(struct snapshot_binary *binary);
void snapshot_binary__find_jit(struct snapshot_binary *binary, pid_t pid);
bool snapshot_binary__open_jit(struct snapshot_binary *binary);
void snapshot_binary__close(struct snapshot_binary *binary);

size_t snapshot_path_length(const char *filename);

#endif /* __PERF_SNAPSHOT_BINARIES_BINARY_H */
