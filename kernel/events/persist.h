/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rings that outlast the kernel: the hooks that the perf core calls.
 */
#ifndef _KERNEL_EVENTS_PERSIST_H
#define _KERNEL_EVENTS_PERSIST_H

#include <uapi/linux/perf_persist.h>

struct perf_buffer;
struct perf_event;

long perf_persist_open(unsigned long flags);

#ifdef CONFIG_PERF_PERSIST
void perf_persist_place(struct perf_event *event, struct perf_buffer *rb);
#else
static inline void perf_persist_place(struct perf_event *event, struct perf_buffer *rb) { }
#endif

#endif /* _KERNEL_EVENTS_PERSIST_H */
