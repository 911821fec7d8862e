/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The latest word on each kernel symbol, BPF program, cgroup and the like. Callers hold
 * the sideband's lock.
 */
#ifndef __PERF_SNAPSHOT_HISTORY_KERNEL_OBJECTS_H
#define __PERF_SNAPSHOT_HISTORY_KERNEL_OBJECTS_H

#include <linux/list.h>

#include "snapshot/base/id-map.h"
#include "snapshot/events/stamp.h"

struct snapshot_kernel_objects {
	struct hashmap by_key;		/* by type and id */
	struct list_head by_age;	/* oldest first */
};

void snapshot_kernel_objects__init(struct snapshot_kernel_objects *objects);
void snapshot_kernel_objects__clear(struct snapshot_kernel_objects *objects);

/* Forget symbols and BPF programs: after lost records, their addresses may have been reused. */
void snapshot_kernel_objects__forget_code(struct snapshot_kernel_objects *objects);

/* Apply a record. Records that describe no such object are ignored. */
int snapshot_kernel_objects__fold(struct snapshot_kernel_objects *objects,
				  const union perf_event *event,
				  const struct snapshot_stamp *stamp);

/* Give @fn the records that build this state in a reader. */
int snapshot_kernel_objects__replay(const struct snapshot_kernel_objects *objects,
				    snapshot_entry_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_KERNEL_OBJECTS_H */
