/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel takes some filters of tracepoints and then does not match what they say. */
#ifndef __PERF_SNAPSHOT_EVENTS_FILTER_H
#define __PERF_SNAPSHOT_EVENTS_FILTER_H

/*
 * Returns @filter in words that the kernel takes as they are meant, to be freed. Returns NULL after
 * an error has been reported.
 */
char *snapshot_filter__reword(const char *filter);

#endif /* __PERF_SNAPSHOT_EVENTS_FILTER_H */
