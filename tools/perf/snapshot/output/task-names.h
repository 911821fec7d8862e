/* SPDX-License-Identifier: GPL-2.0 */
/* What each thread of a snapshot was called, and when. For the writer only. */
#ifndef __PERF_SNAPSHOT_OUTPUT_TASK_NAMES_H
#define __PERF_SNAPSHOT_OUTPUT_TASK_NAMES_H

#include <linux/types.h>

#include "util/hashmap.h"

union perf_event;

#define SNAPSHOT_NAME_SIZE	16

/* Follow one record of the task history in the id map @names. */
int snapshot_task_names__see(struct hashmap *names, const union perf_event *event, u64 time);

/* The name that the history gives a thread at that time, or NULL. */
const char *snapshot_task_names__at(const struct hashmap *names, u32 tid, u64 time);

/*
 * As snapshot_task_names__at(), but padded with zeroes and never NULL. @tid must not be 0. /proc
 * is asked, once, about a thread that the history does not name.
 */
const char *snapshot_task_names__find(struct hashmap *names, u32 tid, u64 time);

void snapshot_task_names__clear(struct hashmap *names);

#endif /* __PERF_SNAPSHOT_OUTPUT_TASK_NAMES_H */
