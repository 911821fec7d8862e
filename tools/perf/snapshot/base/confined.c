// SPDX-License-Identifier: GPL-2.0
/* The first namespaces have fixed inode numbers, and so has the root of a cgroup hierarchy. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include "util/event.h"
#include "util/util.h"

#include "snapshot/base/confined.h"

#define INITIAL_PID_NS_INODE	0xeffffffcU
#define ROOT_CGROUP_INODE	1

bool snapshot_is_locked_down(void)
{
	bool locked;
	char *text;
	size_t len;

	if (sysfs__read_str("kernel/security/lockdown", &text, &len))
		return false;

	locked = strstr(text, "[confidentiality]");
	free(text);
	return locked;
}

bool snapshot_may_trace_all(void)
{
	return perf_event_paranoid_check(-1) && !snapshot_is_locked_down();
}

const char *snapshot_tracing_remedy(void)
{
	if (snapshot_is_locked_down())
		return "the kernel is in confidentiality lockdown; boot with lockdown=integrity";
	if (geteuid())
		return "run as root";
	if (!tracefs__mountpoint())
		return "tracefs is not mounted here; mount it at /sys/kernel/tracing";
	return "check that perf has CAP_SYS_ADMIN, and that the kernel has tracing and no lockdown";
}

bool snapshot_sees_host_pids(void)
{
	struct stat st;

	return stat("/proc/self/ns/pid", &st) || st.st_ino == INITIAL_PID_NS_INODE;
}

bool snapshot_sees_host_cgroups(const char *mount)
{
	struct stat st;

	return stat(mount, &st) || st.st_ino == ROOT_CGROUP_INODE;
}
