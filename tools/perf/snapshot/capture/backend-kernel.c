// SPDX-License-Identifier: GPL-2.0
/* Capture through a kernel snapshot set, which a trigger freezes without our help. */
#include <errno.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <linux/kernel.h>
#include <linux/perf_snapshot.h>

#include "perf-sys.h"
#include "snapshot/base/id-map.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/trigger/trigger.h"
#include "snapshot/capture/backend.h"

/* Holds any record, and stays in the cache between the read and the reversal. */
#define READ_SIZE	(128 * 1024)

static int member(struct snapshot_backend *backend, unsigned long request, u32 type, int fd,
		  u32 flags)
{
	struct perf_snapshot_member arg = { sizeof(arg), type, fd, flags };

	return ioctl(backend->poll_fd, request, &arg) ? -errno : 0;
}

static int add_ring(struct snapshot_backend *backend, const struct snapshot_ring *ring)
{
	return member(backend, PERF_SNAPSHOT_IOC_ADD, PERF_SNAPSHOT_RING, ring->fd, 0);
}

static void remove_ring(struct snapshot_backend *backend, const struct snapshot_ring *ring)
{
	member(backend, PERF_SNAPSHOT_IOC_REMOVE, PERF_SNAPSHOT_RING, ring->fd, 0);
}

/* The kernel's trouble is news also if the recorder has run into it. */
static int add_trigger(struct snapshot_backend *backend, const struct evsel *evsel, int fd)
{
	const struct snapshot_trigger *trigger = snapshot_evsel_info(evsel)->trigger;
	const bool anyone = trigger->incident == SNAPSHOT_INCIDENT_KERNEL;

	return member(backend, PERF_SNAPSHOT_IOC_ADD, PERF_SNAPSHOT_TRIGGER, fd,
		      anyone ? 0 : PERF_SNAPSHOT_TRIGGER_IGNORE_SELF);
}

/* One that is no member freezes nothing as it is. */
static bool mute(struct snapshot_backend *backend, int fd, u64 holdoff_ns)
{
	struct perf_snapshot_mute arg = { sizeof(arg), fd, holdoff_ns };

	return !ioctl(backend->poll_fd, PERF_SNAPSHOT_IOC_MUTE, &arg) || errno == ENOENT;
}

static int add_aux(struct snapshot_backend *backend, int fd)
{
	return member(backend, PERF_SNAPSHOT_IOC_ADD, PERF_SNAPSHOT_AUX, fd, 0);
}

static struct perf_snapshot_status status_of(struct snapshot_backend *backend)
{
	struct perf_snapshot_status status = { .size = sizeof(status) };

	ioctl(backend->poll_fd, PERF_SNAPSHOT_IOC_STATUS, &status);
	return status;
}

static bool is_frozen(struct snapshot_backend *backend, bool wait)
{
	const u32 state = status_of(backend).state;

	if (wait && state == PERF_SNAPSHOT_FREEZING)
		ioctl(backend->poll_fd, PERF_SNAPSHOT_IOC_FREEZE, 0);
	return state != PERF_SNAPSHOT_ARMED;
}

static void rearm(struct snapshot_backend *backend, u64 holdoff_ns)
{
	struct perf_snapshot_rearm arg = { .size = sizeof(arg), .holdoff_ns = holdoff_ns };

	/* Freezing a set that is freezing waits until it is frozen. */
	while (ioctl(backend->poll_fd, PERF_SNAPSHOT_IOC_REARM, &arg) && errno == EBUSY)
		ioctl(backend->poll_fd, PERF_SNAPSHOT_IOC_FREEZE, 0);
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
		snapshot_window__fill(window, buf, len, 0, min_t(u64, len, wanted - total),
				      copy->evlist);
		if (window->unparsed)
			window->unparsed = wanted - window->len;
		total += len;
	}
	return 0;
}

static int index_rings(struct snapshot_copy *copy, struct hashmap *by_id)
{
	struct snapshot_rings *group;
	struct snapshot_ring *ring;

	snapshot_copy__for_each_ring(copy, group, ring) {
		if (hashmap__add(by_id, ring->id, ring))
			return -ENOMEM;
	}
	return 0;
}

/* Returns -EALREADY if a trigger froze it, unless the caller is the one who saw that. */
static int freeze_and_read(int set, struct snapshot_copy *copy)
{
	const int flags = copy->triggered || copy->swaps ? PERF_SNAPSHOT_FREEZE_AUX : 0;
	struct hashmap by_id;
	char *buf;
	int err;

	if (ioctl(set, PERF_SNAPSHOT_IOC_FREEZE, flags) && (errno != EALREADY || !copy->triggered))
		return -errno;

	snapshot_id_map__init(&by_id);
	buf = malloc(READ_SIZE);
	err = buf ? index_rings(copy, &by_id) : -ENOMEM;
	for (u32 index = 0; !err; index++) {
		struct perf_snapshot_window frozen = { .size = sizeof(frozen), .index = index };
		struct snapshot_ring *ring;

		if (ioctl(set, PERF_SNAPSHOT_IOC_WINDOW, &frozen)) {
			err = errno == ENOENT ? 0 : -errno;
			break;
		}
		ring = snapshot_id_map__find(&by_id, frozen.id);
		if (!ring || (frozen.flags & PERF_SNAPSHOT_WINDOW_UNMAPPED))
			continue;

		copy->time = max_t(u64, copy->time, frozen.time);
		err = read_window(set, copy, ring, &frozen, buf);
	}
	hashmap__clear(&by_id);
	free(buf);
	return err;
}

static int copy_rings(struct snapshot_backend *backend, struct snapshot_copy *copy)
{
	int err = freeze_and_read(backend->poll_fd, copy);

	copy->aux_time = status_of(backend).aux_time;
	/* A trigger's freeze is left to the trigger thread, so a request copies the live rings. */
	copy->must_rearm = err != -EALREADY;
	return copy->must_rearm ? err : snapshot_copy__live(backend->writers, copy);
}

static const struct snapshot_backend_ops kernel_ops = {
	.name		= "kernel",
	.copies		= 3,
	.add_ring	= add_ring,
	.remove_ring	= remove_ring,
	.add_trigger	= add_trigger,
	.mute		= mute,
	.add_aux	= add_aux,
	.copy		= copy_rings,
	.frozen		= is_frozen,
	.rearm		= rearm,
};

int snapshot_backend__use_kernel(struct snapshot_backend *backend,
				 const struct snapshot_clock *clock)
{
	struct perf_event_attr attr;
	int fd, err;

	snapshot_clock__dummy(clock, &attr);
	fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return -errno;

	backend->poll_fd = ioctl(fd, PERF_EVENT_IOC_SNAPSHOT_CREATE, 0);
	err = backend->poll_fd < 0 ? -errno : 0;
	if (!err)
		backend->ops = &kernel_ops;
	close(fd);
	return err;
}
