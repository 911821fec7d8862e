/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SNAPSHOT_BASE_THREAD_H
#define __PERF_SNAPSHOT_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <linux/types.h>

struct pollfd;

/* A helper thread that sleeps until it is woken or told to stop. */
struct snapshot_thread {
	pthread_t handle;
	bool running;
	bool stopping;
	int wake_fd;
};

/* An @urgent thread is real-time, if the caller may make it so. */
int snapshot_thread__start(struct snapshot_thread *thread, const char *name, bool urgent,
			   void *(*fn)(void *), void *arg);
void snapshot_thread__stop(struct snapshot_thread *thread);
bool snapshot_thread__stopping(const struct snapshot_thread *thread);

#define SNAPSHOT_FOREVER	(~0ULL)

int snapshot_poll(struct pollfd *fds, unsigned int nr, u64 timeout_ns);
void snapshot_wake(int event_fd);
bool snapshot_sleep(int event_fd, u64 timeout_ns);

#endif /* __PERF_SNAPSHOT_BASE_THREAD_H */
