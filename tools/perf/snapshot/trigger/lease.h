/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_TRIGGER_LEASE_H
#define __PERF_SNAPSHOT_TRIGGER_LEASE_H

#include <stdbool.h>

/* Holding up whoever would write to a probed file. For the main thread only. */

int snapshot_leases__take(int file, const char *event);
bool snapshot_leases__poll(void);
bool snapshot_leases__wanted(const char *event);
void snapshot_leases__release(bool all);

#endif /* __PERF_SNAPSHOT_TRIGGER_LEASE_H */
