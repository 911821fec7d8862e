/* SPDX-License-Identifier: GPL-2.0 */
/* Counting the hits of a uprobe in the test's own code. */
#ifndef UPROBE_H
#define UPROBE_H

#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../kselftest_harness.h"

#define NO_UPROBES	"there is no uprobe PMU, or it takes root"

static inline unsigned long file_offset(const void *code)
{
	unsigned long start, end, offset = 0;
	FILE *maps = fopen("/proc/self/maps", "r");

	while (fscanf(maps, "%lx-%lx %*s %lx%*[^\n]", &start, &end, &offset) == 3) {
		if ((unsigned long)code - start < end - start)
			break;
	}
	fclose(maps);
	return (unsigned long)code - start + offset;
}

static inline int open_uprobe(const void *code, pid_t pid)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.uprobe_path = (unsigned long)"/proc/self/exe",
		.probe_offset = file_offset(code),
	};
	FILE *type = fopen("/sys/bus/event_source/devices/uprobe/type", "r");

	if (!type)
		return -1;
	if (fscanf(type, "%u", &attr.type) != 1)
		attr.type = -1;
	fclose(type);
	return syscall(SYS_perf_event_open, &attr, pid, -1, -1, 0);
}

static inline __u64 hits_of(int probe)
{
	__u64 hits = 0;

	return read(probe, &hits, sizeof(hits)) == sizeof(hits) ? hits : 0;
}

#endif /* UPROBE_H */
