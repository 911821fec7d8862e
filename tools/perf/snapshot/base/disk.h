/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How much of a disk the recorder may take. Other programs' writes must not fail because of
 * ours, so a reserve stays free. There is no state.
 */
#ifndef __PERF_SNAPSHOT_BASE_DISK_H
#define __PERF_SNAPSHOT_BASE_DISK_H

#include <linux/types.h>

/* A snapshot matters most, so the others stop sooner. */
enum snapshot_disk_user {
	SNAPSHOT_DISK_SNAPSHOTS,
	SNAPSHOT_DISK_CACHE,
	SNAPSHOT_DISK_HISTORY,
};

/* The bytes that are free beyond the reserve, on the disk of @fd. May be negative. */
s64 snapshot_disk__room(int fd, enum snapshot_disk_user user);

#endif /* __PERF_SNAPSHOT_BASE_DISK_H */
