/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_HISTORY_KERNEL_OBJECTS_H
#define __PERF_SNAPSHOT_HISTORY_KERNEL_OBJECTS_H

#include <linux/list.h>

#include "snapshot/base/id-map.h"
#include "snapshot/events/stamp.h"

/* The latest word on each kernel symbol, BPF program, cgroup and the like. */
struct snapshot_kernel_objects {
	struct hashmap by_key;
	struct list_head by_age;
};

void snapshot_kernel_objects__init(struct snapshot_kernel_objects *objects);
void snapshot_kernel_objects__clear(struct snapshot_kernel_objects *objects);
void snapshot_kernel_objects__forget_code(struct snapshot_kernel_objects *objects);
int snapshot_kernel_objects__fold(struct snapshot_kernel_objects *objects,
				  const union perf_event *event,
				  const struct snapshot_stamp *stamp);
int snapshot_kernel_objects__replay(const struct snapshot_kernel_objects *objects,
				    snapshot_entry_fn fn,
				    void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_KERNEL_OBJECTS_H */
