/* SPDX-License-Identifier: GPL-2.0 */
/* Recording the lines of file/kernel-log.h. For the main thread, before events are configured. */
#ifndef __PERF_SNAPSHOT_TRIGGER_KERNEL_LOG_H
#define __PERF_SNAPSHOT_TRIGGER_KERNEL_LOG_H

#include <stdbool.h>

struct snapshot_options;
struct snapshot_plan;

/*
 * Add their events, if a trigger needs them or the rings are @persistent, and if that is allowed.
 * Returns 0 or -ENOMEM.
 */
int snapshot_kernel_log__add(const struct snapshot_options *options, bool persistent,
			     struct snapshot_plan *plan);

#endif /* __PERF_SNAPSHOT_TRIGGER_KERNEL_LOG_H */
