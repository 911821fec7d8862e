// SPDX-License-Identifier: GPL-2.0
/*
 * Redirecting an event waits for a grace period, and -p has one event for each thread.
 * Calls at the same time share one, but each holds a lock of the event that it names as
 * the output. Any event that has been moved can serve as that, so the work splits in two
 * at each step.
 */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <linux/perf_event.h>
#include <linux/string.h>
#include "snapshot/capture/redirect.h"

#define THREADS_MAX	512
#define STACK_SIZE	(128 * 1024)

/* So few are not worth a thread. */
#define SPLIT_MIN	8

struct share {
	const int *events;
	unsigned int nr, threads;
	int output;
	const struct snapshot_thread *owner;
};

static void *move(void *arg)
{
	struct share rest = *(const struct share *)arg, half;
	pthread_attr_t attr;
	pthread_t thread;
	int fd, err;

	/* Only an event that is dead can refuse: its task has exited, or its CPU is offline. */
	do {
		if (!rest.nr-- || snapshot_thread__stopping(rest.owner))
			return NULL;
		fd = *rest.events++;
	} while (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rest.output) || rest.threads < 2 ||
		 rest.nr < SPLIT_MIN);

	half = (struct share){ rest.events, rest.nr / 2, rest.threads / 2, fd, rest.owner };
	rest.events += half.nr;
	rest.nr -= half.nr;
	rest.threads -= half.threads;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	err = pthread_create(&thread, &attr, move, &half);
	pthread_attr_destroy(&attr);
	/* If no thread could be made, this one moves both halves. */
	move(&rest);
	if (err)
		move(&half);
	else
		pthread_join(thread, NULL);
	return NULL;
}

int snapshot_ring__take_events(struct snapshot_ring *ring, const struct snapshot_ring *old,
			       const struct snapshot_thread *thread)
{
	struct share all = { old->events, old->nr_events, THREADS_MAX, ring->fd, thread };

	ring->events = memdup(old->events, old->nr_events * sizeof(*old->events));
	if (!ring->events && old->nr_events)
		return -ENOMEM;

	ring->nr_events = old->nr_events;
	move(&all);
	return snapshot_thread__stopping(thread) ? -EINTR : 0;
}
