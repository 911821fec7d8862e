// SPDX-License-Identifier: GPL-2.0
/* Making rings, and redirecting events into them. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <internal/lib.h>
#include <internal/xyarray.h>
#include <linux/ring_buffer.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "perf-sys.h"
#include "util/evsel.h"
#include "util/debug.h"
#include "snapshot/ring/region.h"
#include "snapshot/ring/ring.h"

int snapshot_rings__init(struct snapshot_rings *rings, const struct snapshot_clock *clock,
			 bool backward)
{
	*rings = (struct snapshot_rings){ .clock = clock, .backward = backward };
	INIT_LIST_HEAD(&rings->list);
	rings->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	return rings->poll_fd < 0 ? -errno : 0;
}

void snapshot_ring__delete(struct snapshot_ring *ring)
{
	if (ring->page)
		munmap(ring->page, page_size + ring->size);
	if (ring->fd >= 0)
		close(ring->fd);
	snapshot_spare__put(ring->spare);
	free(ring->events);
	free(ring);
}

void snapshot_rings__add(struct snapshot_rings *rings, struct snapshot_ring *ring)
{
	list_add_tail(&ring->node, &rings->list);
	rings->nr++;
}

void snapshot_rings__remove(struct snapshot_rings *rings, struct snapshot_ring *ring)
{
	list_del(&ring->node);
	rings->nr--;
}

void snapshot_rings__clear(struct snapshot_rings *rings)
{
	struct snapshot_ring *ring, *next;

	list_for_each_entry_safe(ring, next, &rings->list, node) {
		snapshot_rings__remove(rings, ring);
		snapshot_ring__delete(ring);
	}
}

void snapshot_rings__exit(struct snapshot_rings *rings)
{
	/* Rings that were never set up have a poll_fd of 0, which is not theirs to close. */
	if (!rings->clock)
		return;

	snapshot_rings__clear(rings);
	if (rings->poll_fd >= 0)
		close(rings->poll_fd);
	rings->clock = NULL;
}

void snapshot_rings__woken(struct snapshot_rings *rings)
{
	struct epoll_event events[64];

	while (epoll_wait(rings->poll_fd, events, ARRAY_SIZE(events), 0) == ARRAY_SIZE(events))
		;
}

u64 snapshot_rings__bytes(const struct snapshot_rings *rings)
{
	const struct snapshot_ring *ring;
	u64 bytes = 0;

	snapshot_rings__for_each(rings, ring)
		bytes += ring->size;
	return bytes;
}

struct snapshot_ring *snapshot_rings__find_by_id(const struct snapshot_rings *rings, u64 id)
{
	struct snapshot_ring *ring;

	snapshot_rings__for_each(rings, ring) {
		if (ring->id == id)
			return ring;
	}
	return NULL;
}

struct snapshot_ring *snapshot_rings__find(const struct snapshot_rings *rings,
					   const struct snapshot_place *place)
{
	struct snapshot_ring *ring;

	/* While a ring is being replaced its place has two, and the newer is last. */
	list_for_each_entry_reverse(ring, &rings->list, node) {
		if (snapshot_place__equal(&ring->place, place))
			return ring;
	}
	return NULL;
}

static int open_owner(const struct snapshot_rings *rings, struct snapshot_ring *ring)
{
	const struct snapshot_place *place = &ring->place;
	struct perf_event_attr attr;

	snapshot_clock__dummy(rings->clock, &attr);
	attr.disabled = 1;
	/* PERF_EVENT_IOC_SET_OUTPUT refuses an event whose direction differs from the owner's. */
	attr.write_backward = rings->backward;
	attr.watermark = 1;
	attr.wakeup_watermark = min_t(u64, ring->size / 4, INT_MAX);

	/* A CPU's ring takes events of any task, so the recorder can own it itself. */
	ring->fd = sys_perf_event_open(&attr, place->cpu < 0 ? place->tid : getpid(), place->cpu,
				       -1, PERF_FLAG_FD_CLOEXEC);
	return ring->fd < 0 ? -errno : 0;
}

static int map_ring(const struct snapshot_rings *rings, struct snapshot_ring *ring)
{
	/* Edge-triggered, because a thread's ring hangs up for good when it exits. */
	struct epoll_event wakeup = { .events = EPOLLIN | EPOLLET };
	void *page;

	/* It is the lack of PROT_WRITE that makes a ring overwrite itself. */
	page = mmap(NULL, page_size + ring->size, PROT_READ | (rings->backward ? 0 : PROT_WRITE),
		    MAP_SHARED, ring->fd, 0);
	if (page == MAP_FAILED)
		return -errno;

	ring->page = page;
	ring->data = page + page_size;
	if (ioctl(ring->fd, PERF_EVENT_IOC_ID, &ring->id) ||
	    epoll_ctl(rings->poll_fd, EPOLL_CTL_ADD, ring->fd, &wakeup))
		return -errno;
	return 0;
}

int snapshot_rings__hand_over(const struct snapshot_rings *rings, struct snapshot_ring *ring)
{
	int err;

	/* With its last mapping, a ring loses the events that were redirected to it. */
	munmap(ring->page, page_size + ring->size);
	ring->page = NULL;
	if (dup3(ring->events[0], ring->fd, O_CLOEXEC) < 0)
		return -errno;

	err = map_ring(rings, ring);
	for (unsigned int i = 1; !err && i < ring->nr_events; i++)
		err = snapshot_ring__attach(ring, ring->events[i]);
	return err;
}

struct snapshot_ring *snapshot_rings__make(const struct snapshot_rings *rings,
					   const struct snapshot_place *place, size_t size)
{
	struct snapshot_ring *ring = zalloc(sizeof(*ring));
	int err;

	if (!ring)
		return NULL;

	ring->place = *place;
	ring->size = size;
	ring->born = snapshot_clock__now(rings->clock);
	for (int i = 0; i < SNAPSHOT_MARKS; i++)
		ring->marks[i].time = ring->born;
	ring->rate_mark.time = ring->born;

	err = open_owner(rings, ring);
	/* A CPU that has been plugged in may find the region full, and is recorded all the same. */
	if (!err && rings->region &&
	    snapshot_region__place(rings->region, ring->fd, size, place->group))
		pr_warning("--snapshot-persist: no room is left for a ring of CPU %d, which a crash would lose; restart the recorder\n",
			   place->cpu);
	err = err ?: map_ring(rings, ring);
	if (err) {
		snapshot_ring__delete(ring);
		errno = -err;
		return NULL;
	}
	return ring;
}

int snapshot_rings__cover(struct snapshot_rings *rings, int group, const struct evsel *evsel)
{
	struct perf_cpu cpu;
	unsigned int idx;

	perf_cpu_map__for_each_cpu(cpu, idx, evsel->core.cpus) {
		int nr_threads = cpu.cpu < 0 ? perf_thread_map__nr(evsel->core.threads) : 1;

		for (int thread = 0; thread < nr_threads; thread++) {
			pid_t tid = perf_thread_map__pid(evsel->core.threads, thread);
			const struct snapshot_place place = snapshot_place(group, cpu.cpu, tid);
			struct snapshot_ring *ring;

			if (snapshot_rings__find(rings, &place))
				continue;

			/* Opening @evsel finds out, too, that a thread is gone. */
			ring = snapshot_rings__make(rings, &place, rings->size);
			if (ring)
				snapshot_rings__add(rings, ring);
			else if (errno != ESRCH)
				return -errno;
		}
	}
	return 0;
}

int snapshot_ring__attach(struct snapshot_ring *ring, int fd)
{
	int *events = reallocarray(ring->events, ring->nr_events + 1, sizeof(*events));

	if (!events)
		return -ENOMEM;

	ring->events = events;
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
		return -errno;

	/* The descriptor of an event that was opened again has its old number. */
	for (unsigned int i = 0; i < ring->nr_events; i++) {
		if (events[i] == fd)
			return 0;
	}
	events[ring->nr_events++] = fd;
	return 0;
}

int snapshot_rings__attach(struct snapshot_rings *rings, int group, const struct evsel *evsel)
{
	struct perf_cpu cpu;
	unsigned int idx;

	perf_cpu_map__for_each_cpu(cpu, idx, evsel->core.cpus) {
		for (int thread = 0; thread < perf_thread_map__nr(evsel->core.threads); thread++) {
			pid_t tid = perf_thread_map__pid(evsel->core.threads, thread);
			const struct snapshot_place place = snapshot_place(group, cpu.cpu, tid);
			struct snapshot_ring *ring = snapshot_rings__find(rings, &place);
			int *fd = xyarray__entry(evsel->core.fd, idx, thread);
			int err = ring ? snapshot_ring__attach(ring, *fd) : -ESRCH;

			if (err)
				return err;
		}
	}
	return 0;
}

u64 snapshot_ring__head(const struct snapshot_ring *ring)
{
	u64 head;

	/* A 32-bit load pair can straddle a carry. */
	do {
		head = ring_buffer_read_head(ring->page);
	} while (sizeof(long) < sizeof(head) && head != ring_buffer_read_head(ring->page));
	return head;
}

u64 snapshot_ring__position(struct snapshot_ring *ring, u64 head)
{
	s64 step = ring->head - head;

	/* A 32-bit kernel leaves the top half of data_head zero, so the step wraps at 32 bits. */
	ring->position += head >> 32 ? step : (s32)step;
	ring->head = head;
	return ring->position;
}

u64 snapshot_ring__written(struct snapshot_ring *ring)
{
	return snapshot_ring__position(ring, snapshot_ring__head(ring));
}

u64 snapshot_ring__mark(struct snapshot_ring *ring, u64 now, u64 *held)
{
	u64 position = snapshot_ring__written(ring);
	u64 oldest = position > ring->size ? position - ring->size : 0;
	struct snapshot_mark *marks = ring->marks;
	int i;

	/* At this spacing the oldest mark always lies more than a whole ring back. */
	if (position - marks[0].position >= ring->size / (SNAPSHOT_MARKS - 2)) {
		memmove(marks + 1, marks, (SNAPSHOT_MARKS - 1) * sizeof(*marks));
		marks[0].position = position;
	}
	if (marks[0].position == position)
		marks[0].time = now;

	for (i = 0; i < SNAPSHOT_MARKS - 1 && marks[i].position > oldest; i++)
		;
	if (oldest && position > marks[i].position)
		*held = min(*held, (u64)((double)(now - marks[i].time) * ring->size /
					 (position - marks[i].position)));
	return marks[i].time;
}
