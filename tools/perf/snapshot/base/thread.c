// SPDX-License-Identifier: GPL-2.0
/* The recorder's helper threads, and how they wait for each other. */
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>
#include <sys/eventfd.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "util/mutex.h"
#include "util/time-utils.h"

#include "snapshot/base/thread.h"

/* The threads need little stack, and there may be a limit on address space. */
#define STACK_SIZE	(1024 * 1024)

#define LOOK_GAP_NS	(500 * NSEC_PER_MSEC)

bool snapshot_is_realtime(void)
{
	return sched_getscheduler(0) == SCHED_FIFO || sched_getscheduler(0) == SCHED_RR;
}

u64 snapshot_thread_cpu_time(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return (u64)used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
}

void snapshot_mutex__init(struct mutex *mutex)
{
	pthread_mutexattr_t attr;

	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&mutex->lock, &attr);
	pthread_mutexattr_destroy(&attr);
}

int snapshot_thread__start(struct snapshot_thread *thread, const char *name, bool urgent,
			   void *(*fn)(void *), void *arg)
{
	const struct sched_param param = { .sched_priority = 1 }, normal = { };
	const bool realtime = snapshot_is_realtime();
	pthread_attr_t attr;
	int err;

	thread->stopping = false;
	thread->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (thread->wake_fd < 0)
		return -errno;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	/* A new thread would otherwise inherit the real-time policy of its creator. */
	if (realtime && !urgent) {
		pthread_attr_setinheritsched(&attr, PTHREAD_EXPLICIT_SCHED);
		pthread_attr_setschedpolicy(&attr, SCHED_OTHER);
		pthread_attr_setschedparam(&attr, &normal);
	}
	err = pthread_create(&thread->handle, &attr, fn, arg);
	pthread_attr_destroy(&attr);
	if (err) {
		close(thread->wake_fd);
		return -err;
	}

	thread->running = true;
	pthread_setname_np(thread->handle, name);
	if (urgent && !realtime)
		pthread_setschedparam(thread->handle, SCHED_FIFO, &param);
	return 0;
}

bool snapshot_thread__stop_within(struct snapshot_thread *thread, u64 timeout_ns)
{
	struct timespec limit;

	if (!thread->running)
		return true;

	__atomic_store_n(&thread->stopping, true, __ATOMIC_RELEASE);
	snapshot_wake(thread->wake_fd);
	/* pthread_timedjoin_np() takes its deadline by the wall clock. */
	clock_gettime(CLOCK_REALTIME, &limit);
	limit.tv_sec += DIV_ROUND_UP(timeout_ns, NSEC_PER_SEC);
	if (pthread_timedjoin_np(thread->handle, NULL, timeout_ns ? &limit : NULL))
		return false;

	close(thread->wake_fd);
	thread->running = false;
	return true;
}

void snapshot_thread__stop(struct snapshot_thread *thread)
{
	snapshot_thread__stop_within(thread, 0);
}

void snapshot_thread__pull(const struct snapshot_thread *thread)
{
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	pthread_setaffinity_np(thread->handle, sizeof(here), &here);
}

void snapshot_thread__release(const struct snapshot_thread *thread)
{
	cpu_set_t allowed;

	if (!sched_getaffinity(0, sizeof(allowed), &allowed))
		pthread_setaffinity_np(thread->handle, sizeof(allowed), &allowed);
}

u64 snapshot_progress__stalled(struct snapshot_progress *progress, bool busy)
{
	struct timespec used = { };
	u64 now = rdclock();

	/* A long gap between two looks says only that the caller was held up. */
	if (busy && !clock_gettime(progress->clock, &used) &&
	    !memcmp(&used, &progress->used, sizeof(used)))
		progress->stalled += min_t(u64, now - progress->looked, LOOK_GAP_NS);
	else
		progress->stalled = 0;
	progress->used = used;
	progress->looked = now;
	return progress->stalled;
}

bool snapshot_thread__stopping(const struct snapshot_thread *thread)
{
	return __atomic_load_n(&thread->stopping, __ATOMIC_ACQUIRE);
}

int snapshot_poll(struct pollfd *fds, unsigned int nr, u64 timeout_ns)
{
	const struct timespec timeout = {
		.tv_sec = timeout_ns / NSEC_PER_SEC,
		.tv_nsec = timeout_ns % NSEC_PER_SEC,
	};

	for (unsigned int i = 0; i < nr; i++)
		fds[i].revents = 0;
	return ppoll(fds, nr, timeout_ns == SNAPSHOT_FOREVER ? NULL : &timeout, NULL);
}

void snapshot_wake(int event_fd)
{
	eventfd_write(event_fd, 1);
}

bool snapshot_sleep(int event_fd, u64 timeout_ns)
{
	struct pollfd pollfd = { .fd = event_fd, .events = POLLIN };
	eventfd_t count;

	if (timeout_ns)
		snapshot_poll(&pollfd, 1, timeout_ns);
	return !eventfd_read(event_fd, &count);
}
