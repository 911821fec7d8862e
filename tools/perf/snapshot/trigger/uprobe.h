/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_UPROBE_H
#define __PERF_SNAPSHOT_TRIGGER_UPROBE_H

#include <stdbool.h>
#include <linux/types.h>

#define SNAPSHOT_UPROBE_NAME	128

/* Uprobes that last as long as this process, for triggers that say FILE:FUNCTION. */

bool snapshot_uprobe__names_function(const char *text);
void snapshot_uprobe__name(const char *hint, char event[SNAPSHOT_UPROBE_NAME]);
int snapshot_uprobe__add(const char *event, int file, u64 offset, const char *fields);
void snapshot_uprobes__remove(void);

#endif /* __PERF_SNAPSHOT_TRIGGER_UPROBE_H */
