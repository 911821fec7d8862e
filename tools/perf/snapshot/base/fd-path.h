/* SPDX-License-Identifier: GPL-2.0 */
/* A path for a descriptor, for the calls that take nothing else. */
#ifndef __PERF_SNAPSHOT_BASE_FD_PATH_H
#define __PERF_SNAPSHOT_BASE_FD_PATH_H

#include <stdio.h>

struct snapshot_fd_path {
	char s[32];
};

static inline struct snapshot_fd_path snapshot_fd_path(int fd)
{
	struct snapshot_fd_path path;

	snprintf(path.s, sizeof(path.s), "/proc/self/fd/%d", fd);
	return path;
}

#endif /* __PERF_SNAPSHOT_BASE_FD_PATH_H */
