// SPDX-License-Identifier: GPL-2.0
/* Reading the time as the events do. */
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <internal/lib.h>
#include <linux/perf_event.h>
#include <linux/time64.h>
#include <perf/event.h>

#include "perf-sys.h"
#include "snapshot/base/clock.h"

/* A reading that took longer than this was interrupted. */
#define SYNC_SLACK_NS	(200 * NSEC_PER_USEC)
#define SYNC_TRIES	8

u64 snapshot_timespec_ns(struct timespec time)
{
	return time.tv_sec * (u64)NSEC_PER_SEC + time.tv_nsec;
}

u64 snapshot_read_clock(clockid_t id)
{
	struct timespec now = { };

	clock_gettime(id, &now);
	return snapshot_timespec_ns(now);
}

void snapshot_clock__dummy(const struct snapshot_clock *clock, struct perf_event_attr *attr)
{
	memset(attr, 0, sizeof(*attr));
	attr->size = sizeof(*attr);
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_DUMMY;
	attr->exclude_kernel = 1;
	attr->exclude_hv = 1;
	attr->use_clockid = clock->use_clockid;
	attr->clockid = clock->use_clockid ? clock->id : 0;
}

/* Renaming this thread makes the kernel write a record, with its time at the end. */
static void measure(struct snapshot_clock *clock, const struct perf_event_mmap_page *page)
{
	char name[16];

	prctl(PR_GET_NAME, name);
	for (int try = 1; try <= SYNC_TRIES; try++) {
		u64 before = snapshot_read_clock(clock->id), after, stamp;

		prctl(PR_SET_NAME, name);
		after = snapshot_read_clock(clock->id);
		if (!page->data_head || (after - before > SYNC_SLACK_NS && try < SYNC_TRIES))
			continue;

		memcpy(&stamp, (void *)page + page_size + page->data_head - sizeof(stamp),
		       sizeof(stamp));
		/* An offset that fits this measurement stays, so the clock does not jitter. */
		if (stamp - clock->offset < before || stamp - clock->offset > after)
			__atomic_store_n(&clock->offset, stamp - before - (after - before) / 2,
					 __ATOMIC_RELAXED);
		return;
	}
}

void snapshot_clock__sync(struct snapshot_clock *clock)
{
	struct perf_event_attr attr;
	void *page;
	int fd;

	snapshot_clock__dummy(clock, &attr);
	attr.comm = 1;
	attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TIME;
	fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return;

	/* One data page holds the records of all tries, so measure() need not handle a wrap. */
	page = mmap(NULL, 2 * page_size, PROT_READ, MAP_SHARED, fd, 0);
	if (page != MAP_FAILED) {
		measure(clock, page);
		munmap(page, 2 * page_size);
	}
	close(fd);
}

void snapshot_clock__init(struct snapshot_clock *clock, bool use_clockid, clockid_t id)
{
	clock->use_clockid = use_clockid;
	clock->id = use_clockid ? id : CLOCK_MONOTONIC_RAW;
	clock->offset = 0;
	snapshot_clock__sync(clock);
}

u64 snapshot_clock__now(const struct snapshot_clock *clock)
{
	return snapshot_read_clock(clock->id) + __atomic_load_n(&clock->offset, __ATOMIC_RELAXED);
}

u64 snapshot_clock__to_wall(const struct snapshot_clock *clock, u64 time)
{
	return snapshot_read_clock(CLOCK_REALTIME) - snapshot_clock__now(clock) + time;
}
