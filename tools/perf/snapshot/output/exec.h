/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_OUTPUT_EXEC_H
#define __PERF_SNAPSHOT_OUTPUT_EXEC_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/list.h>
#include <linux/types.h>

struct snapshot_options;
struct snapshot_registry;

struct snapshot_exec {
	const struct snapshot_options *options;
	struct snapshot_registry *registry;
	struct list_head queue;
	pid_t pid;
	u64 deadline;
	bool timed_out;
};

void snapshot_exec__init(struct snapshot_exec *exec, const struct snapshot_options *options,
			 struct snapshot_registry *registry);
void snapshot_exec__add(struct snapshot_exec *exec, const char *path);
u64 snapshot_exec__step(struct snapshot_exec *exec, bool *released);
bool snapshot_exec__busy(void *exec, const char *path);

#endif /* __PERF_SNAPSHOT_OUTPUT_EXEC_H */
