/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sched_wait PMU: what the perf core calls.
 */
#ifndef _KERNEL_EVENTS_SCHED_WAIT_H
#define _KERNEL_EVENTS_SCHED_WAIT_H

#include <linux/perf_event.h>
#include <uapi/linux/perf_sched_wait.h>

long perf_wait_list(struct perf_event *event, struct perf_wait_list __user *arg);

#endif /* _KERNEL_EVENTS_SCHED_WAIT_H */
