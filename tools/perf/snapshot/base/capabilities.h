/* SPDX-License-Identifier: GPL-2.0 */
/* Giving up root's powers before input that is not trusted. */
#ifndef __PERF_SNAPSHOT_BASE_CAPABILITIES_H
#define __PERF_SNAPSHOT_BASE_CAPABILITIES_H

#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>

/* libc has it, but leaves its declaration to libcap. */
int capset(cap_user_header_t header, cap_user_data_t data);

static inline int snapshot_capabilities__drop(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || capset(&header, none) ? -errno : 0;
}

#endif /* __PERF_SNAPSHOT_BASE_CAPABILITIES_H */
