/* SPDX-License-Identifier: GPL-2.0 */
/* Adding the victim's stack and name to a triggered snapshot. For the writer thread. */
#ifndef __PERF_SNAPSHOT_OUTPUT_VICTIM_H
#define __PERF_SNAPSHOT_OUTPUT_VICTIM_H

#include "util/hashmap.h"
#include "snapshot/capture/snapshot.h"

/*
 * Wait for the stack, if it was asked for, and make it a sample. The snapshot does without a stack
 * that does not come in time.
 */
int snapshot__add_victim(struct snapshot *snapshot);

/* Name a victim that had ended before /proc could be asked. @names are as in task-names.h. */
void snapshot__name_victim(struct snapshot *snapshot, const struct hashmap *names);

#endif /* __PERF_SNAPSHOT_OUTPUT_VICTIM_H */
