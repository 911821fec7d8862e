/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_OUTPUT_EXEC_H
#define __PERF_SNAPSHOT_OUTPUT_EXEC_H

#include <linux/list.h>

#include "util/mutex.h"
#include "snapshot/base/thread.h"

struct snapshot_options;
struct snapshot_registry;

/* The thread that runs --snapshot-exec, on one file at a time. */
struct snapshot_exec {
	struct snapshot_thread thread;
	const struct snapshot_options *options;
	struct snapshot_registry *registry;
	int released_fd;	/* signalled when it has let go of a file */

	struct mutex lock;	/* for what follows */
	struct list_head queue;
	bool working;		/* on the first of the queue */
	bool released;
};

void snapshot_exec__init(struct snapshot_exec *exec, const struct snapshot_options *options,
			 struct snapshot_registry *registry);
int snapshot_exec__start(struct snapshot_exec *exec, int released_fd);
void snapshot_exec__stop(struct snapshot_exec *exec);

void snapshot_exec__add(struct snapshot_exec *exec, const char *path);
bool snapshot_exec__busy(void *exec, const char *path);
bool snapshot_exec__released(struct snapshot_exec *exec);

#endif /* __PERF_SNAPSHOT_OUTPUT_EXEC_H */
