// SPDX-License-Identifier: GPL-2.0
/* The ioctls of <linux/perf_persist.h>. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <linux/perf_persist.h>
#include <linux/time64.h>
#include <sys/ioctl.h>

#include "perf-sys.h"
#include "snapshot/base/clock.h"
#include "snapshot/ring/region.h"

/* A set's worker, or whoever has borrowed a ring, may hold it a little longer than we do. */
#define WIPE_TRIES	100
#define WIPE_PAUSE_US	(10 * USEC_PER_MSEC)

int snapshot_region__open(void)
{
	struct perf_event_attr attr;
	int event, region;

	snapshot_clock__dummy(&(struct snapshot_clock){ }, &attr);
	attr.disabled = 1;
	event = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (event < 0)
		return -errno;

	region = ioctl(event, PERF_EVENT_IOC_PERSIST_OPEN, 0);
	region = region < 0 ? -errno : region;
	close(event);
	return region;
}

const char *snapshot_region__problem(int err)
{
	switch (err) {
	case -ENOTTY:
		return "this kernel cannot keep rings over a reset; "
		       "it takes one with CONFIG_PERF_PERSIST";
	case -ENODEV:
		return "no memory is reserved for perf; "
		       "add reserve_mem=128M:2M:perf to the kernel's command line, and boot";
	case -EBUSY:
		return "a recorder is using the reserved memory; 'perf snapshot list' shows which";
	case -EEXIST:
		return "the reserved memory holds an earlier recording; "
		       "save it with 'perf snapshot recover', or add --discard to that";
	case -EPERM:
	case -EACCES:
		return "only the machine's root may open the reserved memory, if not locked down";
	default:
		return strerror(-err);
	}
}

u64 snapshot_region__size(int region)
{
	return max_t(off_t, lseek(region, 0, SEEK_END), 0);
}

u64 snapshot_region__overhead(unsigned int nr_rings)
{
	return page_size + round_up(nr_rings * sizeof(struct perf_persist_slot), (size_t)page_size);
}

int snapshot_region__claim(int region, unsigned int nr_rings, u64 notes_size, u64 *notes)
{
	const struct perf_persist_claim claim = { sizeof(claim), nr_rings, notes_size };
	struct perf_persist_header header;

	if (ioctl(region, PERF_PERSIST_IOC_CLAIM, &claim) ||
	    pread(region, &header, sizeof(header), 0) < 0)
		return -errno;

	*notes = header.notes;
	return 0;
}

int snapshot_region__place(int region, int fd, size_t size, int group)
{
	const struct perf_persist_place place = { sizeof(place), fd, size / page_size, group };

	return ioctl(region, PERF_PERSIST_IOC_PLACE, &place) ? -errno : 0;
}

int snapshot_region__wipe(int region)
{
	for (int try = 1; ioctl(region, PERF_PERSIST_IOC_WIPE, 0); try++) {
		if (errno != EBUSY || try == WIPE_TRIES)
			return -errno;
		usleep(WIPE_PAUSE_US);
	}
	return 0;
}
