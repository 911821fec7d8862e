/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's helper threads, and how they wait for each other. */
#ifndef __PERF_SNAPSHOT_BASE_THREAD_H
#define __PERF_SNAPSHOT_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <linux/types.h>

struct mutex;
struct pollfd;

/* A thread that sleeps until it is woken or told to stop. */
struct snapshot_thread {
	pthread_t handle;
	bool running;	/* it has been started, and not joined. For its owner only. */
	bool stopping;	/* it is to end. Accessed atomically. */
	int wake_fd;	/* an eventfd for it to sleep on */
};

/* Only an @urgent thread is real-time, if allowed. @fn must watch snapshot_thread__stopping(). */
int snapshot_thread__start(struct snapshot_thread *thread, const char *name, bool urgent,
			   void *(*fn)(void *), void *arg);

void snapshot_thread__stop(struct snapshot_thread *thread);

/* Stop a thread that may hang in the kernel. On false, nothing that it uses may be freed. */
bool snapshot_thread__stop_within(struct snapshot_thread *thread, u64 timeout_ns);

/* Move a thread to this CPU. A real-time one stays queued on its last, even if that is stuck. */
void snapshot_thread__pull(const struct snapshot_thread *thread);

/* Let it run wherever the caller may. */
void snapshot_thread__release(const struct snapshot_thread *thread);

bool snapshot_thread__stopping(const struct snapshot_thread *thread);

/* A watch on a thread or a process that may hang. For one watcher at a time. */
struct snapshot_progress {
	clockid_t clock;	/* its CPU-time clock, for the watcher to set */
	struct timespec used;	/* the last reading of @clock */
	u64 looked;		/* when that reading was taken, by rdclock() */
	u64 stalled;		/* for how long @clock has stood still */
};

/* For how long the thread has been @busy without running. Call this a few times a second. */
u64 snapshot_progress__stalled(struct snapshot_progress *progress, bool busy);

bool snapshot_is_realtime(void);
u64 snapshot_thread_cpu_time(void);

/* Make a mutex that lends its holder the priority of a real-time waiter. */
void snapshot_mutex__init(struct mutex *mutex);

#define SNAPSHOT_FOREVER	(~0ULL)

/* ppoll(), with the results cleared first. */
int snapshot_poll(struct pollfd *fds, unsigned int nr, u64 timeout_ns);

/* Wake whoever sleeps on the eventfd, now or next. */
void snapshot_wake(int event_fd);

/* Returns whether it was woken. */
bool snapshot_sleep(int event_fd, u64 timeout_ns);

#endif /* __PERF_SNAPSHOT_BASE_THREAD_H */
