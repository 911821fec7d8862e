/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_UPROBE_H
#define __PERF_SNAPSHOT_TRIGGER_UPROBE_H

#include <stdbool.h>
#include <linux/types.h>

#define SNAPSHOT_PROBE_NAME	128

/* Uprobes that last as long as this process, for triggers that say FILE:FUNCTION. */

bool snapshot_probe__names_function(const char *text);
void snapshot_probe__name(const char *hint, char event[SNAPSHOT_PROBE_NAME]);
int snapshot_probe__add(const char *event, int file, u64 offset, const char *fields);
void snapshot_probes__remove(void);

#endif /* __PERF_SNAPSHOT_TRIGGER_UPROBE_H */
