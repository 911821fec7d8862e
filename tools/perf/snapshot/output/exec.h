/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_OUTPUT_EXEC_H
#define __PERF_SNAPSHOT_OUTPUT_EXEC_H

#include <linux/list.h>

#include "util/mutex.h"
#include "snapshot/base/thread.h"

struct snapshot_options;
struct snapshot_symbols;

/* The thread that runs --snapshot-exec, on one file at a time. */
struct snapshot_hook {
	struct snapshot_thread thread;
	const struct snapshot_options *options;
	struct snapshot_symbols *symbols;
	int released_fd;	/* signalled when it has let go of a file */

	struct mutex lock;	/* for what follows */
	struct list_head queue;
	bool working;		/* on the first of the queue */
	bool released;
};

void snapshot_hook__init(struct snapshot_hook *hook, const struct snapshot_options *options,
			 struct snapshot_symbols *symbols);
int snapshot_hook__start(struct snapshot_hook *hook, int released_fd);
void snapshot_hook__stop(struct snapshot_hook *hook);

void snapshot_hook__add(struct snapshot_hook *hook, const char *path);
bool snapshot_hook__busy(void *hook, const char *path);
bool snapshot_hook__released(struct snapshot_hook *hook);

#endif /* __PERF_SNAPSHOT_OUTPUT_EXEC_H */
