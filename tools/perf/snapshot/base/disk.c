// SPDX-License-Identifier: GPL-2.0
/* The reserve is a share of a small disk, and a fixed size on a large one. */
#include <stdint.h>
#include <sys/statvfs.h>
#include <linux/kernel.h>

#include "snapshot/base/disk.h"

s64 snapshot_disk__room(int fd, enum snapshot_disk_user user)
{
	static const struct {
		u64 divisor, most;
	} reserves[] = {
		[SNAPSHOT_DISK_SNAPSHOTS] = { 20, 64 << 20 },
		[SNAPSHOT_DISK_CACHE]	  = { 10, 1 << 30 },
		[SNAPSHOT_DISK_HISTORY]	  = { 10, 1 << 30 },
	};
	struct statvfs disk;
	u64 reserve;

	/* A file system without a size, such as ramfs, reports no blocks. */
	if (fstatvfs(fd, &disk) || !disk.f_blocks)
		return INT64_MAX / 2;

	reserve = (u64)disk.f_blocks * disk.f_frsize / reserves[user].divisor;
	return (u64)disk.f_bavail * disk.f_frsize - min(reserve, reserves[user].most);
}
