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

/**
 * struct snapshot_kernel_objects - Those records
 * @by_key: by type and id
 * @by_age: oldest first
 */
struct snapshot_kernel_objects {
	struct hashmap by_key;
	struct list_head by_age;
};

/**
 * snapshot_kernel_objects__init() - make an empty set
 * @objects: the objects
 */
void snapshot_kernel_objects__init(struct snapshot_kernel_objects *objects);

/**
 * snapshot_kernel_objects__clear() - forget all
 * @objects: the objects
 */
void snapshot_kernel_objects__clear(struct snapshot_kernel_objects *objects);

/**
 * snapshot_kernel_objects__forget_code() - forget symbols and BPF programs
 * @objects: the objects
 *
 * After lost records, any of these may be gone and its address another's.
 */
void snapshot_kernel_objects__forget_code(struct snapshot_kernel_objects *objects);

/**
 * snapshot_kernel_objects__fold() - apply a record
 * @objects: the objects
 * @event: the record
 * @stamp: its task and its time
 *
 * Records that describe no such object are ignored.
 *
 * Return: 0, or -ENOMEM.
 */
int snapshot_kernel_objects__fold(struct snapshot_kernel_objects *objects,
				  const union perf_event *event,
				  const struct snapshot_stamp *stamp);

/**
 * snapshot_kernel_objects__replay() - give the records that build this state in a
 *	reader
 * @objects: the objects
 * @fn: takes each record
 * @arg: for @fn
 *
 * Return: 0, or what @fn returned.
 */
int snapshot_kernel_objects__replay(const struct snapshot_kernel_objects *objects,
				    snapshot_entry_fn fn, void *arg);

#endif /* __PERF_SNAPSHOT_HISTORY_KERNEL_OBJECTS_H */
