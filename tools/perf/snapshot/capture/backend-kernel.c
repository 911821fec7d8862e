// SPDX-License-Identifier: GPL-2.0
/* Capture through a kernel snapshot set, which a trigger freezes without our help. */
#include <errno.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <linux/kernel.h>
#include <linux/perf_snapshot.h>

#include "perf-sys.h"
#include "snapshot/capture/copy.h"

/* Holds any record, and stays in the cache between the read and the reversal. */
#define READ_SIZE	(128 * 1024)

/* Returns the set's descriptor, or an error; -ENOTTY if the kernel has none. */
int snapshot_set__open(const struct snapshot_clock *clock)
{
	struct perf_event_attr attr;
	int fd, set;

	snapshot_clock__dummy(clock, &attr);
	fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return -errno;

	set = ioctl(fd, PERF_EVENT_IOC_SNAPSHOT_CREATE, 0);
	if (set < 0)
		set = -errno;
	close(fd);
	return set;
}

static int member(int set, unsigned long request, u32 type, int fd, u32 flags)
{
	struct perf_snapshot_member arg = { sizeof(arg), type, fd, flags };

	return ioctl(set, request, &arg) ? -errno : 0;
}

int snapshot_set__add_ring(int set, const struct snapshot_ring *ring)
{
	return member(set, PERF_SNAPSHOT_IOC_ADD, PERF_SNAPSHOT_RING, ring->fd, 0);
}

void snapshot_set__remove_ring(int set, const struct snapshot_ring *ring)
{
	member(set, PERF_SNAPSHOT_IOC_REMOVE, PERF_SNAPSHOT_RING, ring->fd, 0);
}

int snapshot_set__add_trigger(int set, int fd)
{
	return member(set, PERF_SNAPSHOT_IOC_ADD, PERF_SNAPSHOT_TRIGGER, fd,
		      PERF_SNAPSHOT_TRIGGER_IGNORE_SELF);
}

int snapshot_set__add_aux(int set, int fd)
{
	return member(set, PERF_SNAPSHOT_IOC_ADD, PERF_SNAPSHOT_AUX, fd, 0);
}

/* *@aux_time, if given, is when the freeze stopped the trace units, or 0. */
bool snapshot_set__frozen(int set, u64 *aux_time)
{
	struct perf_snapshot_status status = { .size = sizeof(status) };

	ioctl(set, PERF_SNAPSHOT_IOC_STATUS, &status);
	if (aux_time)
		*aux_time = status.aux_time;
	return status.state != PERF_SNAPSHOT_ARMED;
}

void snapshot_set__rearm(int set, u64 holdoff_ns)
{
	struct perf_snapshot_rearm arg = { .size = sizeof(arg), .holdoff_ns = holdoff_ns };

	/* Freezing a set that is freezing waits until it is frozen. */
	while (ioctl(set, PERF_SNAPSHOT_IOC_REARM, &arg) && errno == EBUSY)
		ioctl(set, PERF_SNAPSHOT_IOC_FREEZE, 0);
}

static int read_window(int set, struct snapshot_copy *copy, struct snapshot_ring *ring,
		       const struct perf_snapshot_window *frozen, char *buf)
{
	u64 end = snapshot_ring__position(ring, frozen->head);
	u64 wanted = snapshot_copy__wanted(copy, ring, end);
	struct snapshot_window *window;

	window = snapshot_copy__add_window(copy, ring, end);
	if (!window)
		return -ENOMEM;

	for (u64 total = 0; total == window->len && total < wanted;) {
		ssize_t len = read(set, buf, READ_SIZE);

		if (len < 0)
			return -errno;
		if (!len) {
			window->overrun = min_t(u64, frozen->cut, wanted - total);
			break;
		}
		snapshot_window__fill(window, buf, len, 0, min_t(u64, len, wanted - total));
		total += len;
	}
	return 0;
}

static struct snapshot_ring *find_ring(struct snapshot_copy *copy, u64 id)
{
	struct snapshot_rings *lane;
	struct snapshot_ring *ring;

	snapshot_copy__for_each_ring(copy, lane, ring) {
		if (ring->id == id)
			return ring;
	}
	return NULL;
}

/*
 * Freeze the set and read it; the caller then re-arms it. If a trigger froze it
 * already, those windows are for the caller that saw the trigger. Any other gets
 * -EALREADY, and must leave the set alone.
 */
int snapshot_set__copy(int set, struct snapshot_copy *copy)
{
	char *buf;
	int err = 0;

	if (ioctl(set, PERF_SNAPSHOT_IOC_FREEZE, copy->triggered ? PERF_SNAPSHOT_FREEZE_AUX : 0) &&
	    (errno != EALREADY || !copy->triggered))
		return -errno;

	buf = malloc(READ_SIZE);
	if (!buf)
		return -ENOMEM;

	for (u32 index = 0; !err; index++) {
		struct perf_snapshot_window frozen = { .size = sizeof(frozen), .index = index };
		struct snapshot_ring *ring;

		if (ioctl(set, PERF_SNAPSHOT_IOC_WINDOW, &frozen)) {
			err = errno == ENOENT ? 0 : -errno;
			break;
		}
		ring = find_ring(copy, frozen.id);
		if (!ring || (frozen.flags & PERF_SNAPSHOT_WINDOW_UNMAPPED))
			continue;

		copy->time = max_t(u64, copy->time, frozen.time);
		err = read_window(set, copy, ring, &frozen, buf);
	}
	free(buf);
	return err;
}
