// SPDX-License-Identifier: GPL-2.0
/*
 * Borrowing another process's rings. Its descriptors are duplicated and mapped
 * read-only. No ioctl is made on them, nor a poll(), which would take a wakeup
 * from their owner.
 */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/debug.h"
#include "snapshot/peek/rings.h"

#ifndef __NR_pidfd_open
#define __NR_pidfd_open		434
#endif
#ifndef __NR_pidfd_getfd
#define __NR_pidfd_getfd	438
#endif

struct census {
	unsigned int events, described;
};

/* A newer kernel's attr is longer than ours, and an older one's is shorter. */
static void parse_attr(struct perf_event_attr *attr, const char *hex)
{
	for (size_t i = 0; i < sizeof(*attr) && hex[0] && hex[1]; i++, hex += 2)
		((u8 *)attr)[i] = strtoul((char []){ hex[0], hex[1], '\0' }, NULL, 16);
	attr->size = sizeof(*attr);
}

static void parse_line(struct snapshot_peek_event *event, const char *name, const char *value)
{
	s64 number = strtoll(value, NULL, 10);

	if (!strcmp(name, "perf_attr"))
		parse_attr(&event->attr, value);
	else if (!strcmp(name, "perf_id"))
		event->id = number;
	else if (!strcmp(name, "perf_cpu"))
		event->cpu = number;
	else if (!strcmp(name, "perf_tid"))
		event->tid = number;
	else if (!strcmp(name, "perf_ring_id"))
		event->ring_id = number;
	else if (!strcmp(name, "perf_ring_size"))
		event->ring_size = number;
	else if (!strcmp(name, "perf_ring_direction"))
		event->backward = !strcmp(value, "backward");
	else if (!strcmp(name, "perf_ring_mode"))
		event->overwrite = !strcmp(value, "overwrite");
	else if (!strcmp(name, "perf_ring_mapped"))
		event->mapped = number;
	else if (!strcmp(name, "perf_aux_size"))
		event->aux = number;
}

/* Read the fdinfo of our duplicate, since the owner may have reused its own number by now. */
static bool describe(int fd, struct snapshot_peek_event *event)
{
	char path[64], line[2048];
	FILE *fp;

	memset(event, 0, sizeof(*event));
	scnprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	fp = fopen(path, "re");
	if (!fp)
		return false;

	while (fgets(line, sizeof(line), fp)) {
		char *value = line, *name = strsep(&value, ":");

		if (value) {
			value[strcspn(value, "\n")] = '\0';
			parse_line(event, name, value + strspn(value, "\t"));
		}
	}
	fclose(fp);
	return event->attr.size;
}

/* Rings that serve one place are told apart as a recorder's are, by a ring group. */
static bool place_ring(struct snapshot_peek_rings *peeked, const struct snapshot_peek_event *event,
		       struct snapshot_place *place)
{
	const struct snapshot_ring *ring;

	*place = (struct snapshot_place){ 0, event->cpu, event->cpu < 0 ? event->tid : -1 };
	snapshot_rings__for_each(&peeked->rings, ring) {
		if (ring->id == event->ring_id)
			return false;
		place->group += snapshot_place__equal(&ring->place, place);
	}
	return true;
}

static int map_ring(struct snapshot_peek_rings *peeked, const struct snapshot_peek_event *event,
		    int fd)
{
	struct snapshot_peek_event again;
	struct snapshot_place place;
	struct snapshot_ring *ring;
	void *page;

	if (!place_ring(peeked, event, &place))
		return 0;

	page = mmap(NULL, page_size + event->ring_size, PROT_READ, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return -errno;

	/* If its owner unmapped the ring just now, that made a new one. */
	describe(fd, &again);
	ring = again.ring_id == event->ring_id ? zalloc(sizeof(*ring)) : NULL;
	if (!ring) {
		munmap(page, page_size + event->ring_size);
		return -EAGAIN;
	}

	*ring = (struct snapshot_ring){
		.place = place, .fd = -1, .id = event->ring_id,
		.page = page, .data = page + page_size, .size = event->ring_size,
	};
	ring->head = snapshot_ring__head(ring);
	ring->position = ring->head >> 32 ? -ring->head : (u32)-ring->head;
	snapshot_rings__add(&peeked->rings, ring);
	return 0;
}

static int add_event(struct snapshot_peek_rings *peeked, int fd, struct census *census)
{
	struct snapshot_peek_event event, *events;

	if (!describe(fd, &event))
		return 0;

	census->described++;
	peeked->aux |= event.aux;
	/* Only in a backward ring can records be found from where the head is. */
	if (!event.backward || !event.overwrite || !event.ring_size)
		return 0;

	events = reallocarray(peeked->events, peeked->nr_events + 1, sizeof(*events));
	if (!events)
		return -ENOMEM;

	events[peeked->nr_events++] = event;
	peeked->events = events;
	return event.mapped ? map_ring(peeked, &event, fd) : 0;
}

static int add_events(struct snapshot_peek_rings *peeked, int pidfd, struct census *census)
{
	struct dirent *entry;
	char path[64];
	int err = 0;
	DIR *dir;

	scnprintf(path, sizeof(path), "/proc/%d/fd", peeked->pid);
	dir = opendir(path);
	if (!dir)
		return -errno;

	while (!err && (entry = readdir(dir))) {
		char target[32] = "";
		int fd;

		if (readlinkat(dirfd(dir), entry->d_name, target, sizeof(target) - 1) < 0 &&
		    errno == EACCES)
			err = -EACCES;
		if (strcmp(target, "anon_inode:[perf_event]"))
			continue;

		fd = syscall(__NR_pidfd_getfd, pidfd, atoi(entry->d_name), 0);
		if (fd < 0) {
			/* The owner may have closed the descriptor since it was listed. */
			err = errno == EBADF ? 0 : -errno;
			continue;
		}
		census->events++;
		err = add_event(peeked, fd, census);
		close(fd);
	}
	closedir(dir);
	return err;
}

static int explain(const struct snapshot_peek_rings *peeked, const struct census *census, int err)
{
	pid_t pid = peeked->pid;

	if (err == -ESRCH || err == -ENOENT)
		pr_err("There is no process %d.\n", pid);
	else if (err == -EPERM || err == -EACCES)
		pr_err("Peeking at %d takes the right to ptrace it; run as root.\n", pid);
	else if (err == -EAGAIN)
		pr_err("Process %d is changing its rings; try again.\n", pid);
	else if (err == -EINVAL && !census->events)
		pr_err("%d is a thread; give the id of its process.\n", pid);
	else if (err)
		pr_err("Cannot get at the rings of %d: %s\n", pid, strerror(-err));
	else if (!census->events)
		pr_err("Process %d has no perf events; name one that records.\n", pid);
	else if (!census->described)
		pr_err("This kernel does not describe perf events in fdinfo; peek needs CONFIG_PERF_SNAPSHOT.\n"
		       "'perf snapshot dump' works on any kernel.\n");
	else
		pr_err("Process %d has no backward overwrite rings, such as 'perf record -S' or --overwrite makes.\n",
		       pid);
	return err ?: -ENODATA;
}

int snapshot_peek_rings__open(struct snapshot_peek_rings *peeked, pid_t pid)
{
	struct census census = { };
	int err, pidfd;

	*peeked = (struct snapshot_peek_rings){ .pid = pid };
	err = snapshot_rings__init(&peeked->rings, &peeked->clock, /*backward=*/true);
	if (!err) {
		pidfd = syscall(__NR_pidfd_open, pid, 0);
		err = pidfd < 0 ? -errno : add_events(peeked, pidfd, &census);
		if (pidfd >= 0)
			close(pidfd);
	}
	if (err || !peeked->rings.nr)
		return explain(peeked, &census, err);

	snapshot_clock__init(&peeked->clock, peeked->events->attr.use_clockid,
			     peeked->events->attr.clockid);
	return 0;
}

void snapshot_peek_rings__close(struct snapshot_peek_rings *peeked)
{
	snapshot_rings__exit(&peeked->rings);
	free(peeked->events);
}
