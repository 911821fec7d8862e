/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder's helper threads, and how they wait for each other.
 */
#ifndef __PERF_SNAPSHOT_BASE_THREAD_H
#define __PERF_SNAPSHOT_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <linux/types.h>

struct mutex;
struct pollfd;

/**
 * struct snapshot_thread - A thread that sleeps until it is woken or told to stop
 * @handle: the thread
 * @running: it has been started, and not joined. For its owner only.
 * @stopping: it is to end. Accessed atomically.
 * @wake_fd: an eventfd for it to sleep on
 */
struct snapshot_thread {
	pthread_t handle;
	bool running;
	bool stopping;
	int wake_fd;
};

/**
 * snapshot_thread__start() - start a thread
 * @thread: the thread
 * @name: as ps shows it
 * @urgent: make it real-time, if the caller may. Otherwise it is not, whatever the caller is.
 * @fn: its body, which must watch snapshot_thread__stopping()
 * @arg: for @fn
 *
 * Return: 0, or a negative errno.
 */
int snapshot_thread__start(struct snapshot_thread *thread, const char *name, bool urgent,
			   void *(*fn)(void *), void *arg);

/**
 * snapshot_thread__stop() - tell the thread to end, and wait for it
 * @thread: the thread
 *
 * Harmless if it is not running.
 */
void snapshot_thread__stop(struct snapshot_thread *thread);

/**
 * snapshot_thread__stop_within() - the same, for a thread that may hang in the kernel
 * @thread: the thread
 * @timeout_ns: how long to wait, or 0 for no limit
 *
 * Return: Whether it has ended. If not, nothing that it uses may be freed.
 */
bool snapshot_thread__stop_within(struct snapshot_thread *thread, u64 timeout_ns);

/**
 * snapshot_thread__stopping() - ask whether the thread is to end
 * @thread: the thread
 *
 * Return: True if so.
 */
bool snapshot_thread__stopping(const struct snapshot_thread *thread);

/**
 * struct snapshot_progress - A watch on a thread or a process that may hang. For one
 *	watcher at a time
 * @clock: its CPU-time clock, for the watcher to set
 * @used: what that last said
 * @looked: when, by rdclock()
 * @stalled: for how long it has said the same
 */
struct snapshot_progress {
	clockid_t clock;
	struct timespec used;
	u64 looked, stalled;
};

/**
 * snapshot_progress__stalled() - look at it, which is due a few times a second
 * @progress: the watch
 * @busy: it has work to do
 *
 * Return: For how long it has had work, and has not run.
 */
u64 snapshot_progress__stalled(struct snapshot_progress *progress, bool busy);

/**
 * snapshot_is_realtime() - ask whether the calling thread is real-time
 *
 * Return: True if so.
 */
bool snapshot_is_realtime(void);

/**
 * snapshot_thread_cpu_time() - read for how long the calling thread has run
 *
 * Return: The nanoseconds.
 */
u64 snapshot_thread_cpu_time(void);

/**
 * snapshot_mutex__init() - make a mutex that lends its holder the priority of a waiter
 * @mutex: one that real-time threads share with others
 */
void snapshot_mutex__init(struct mutex *mutex);

#define SNAPSHOT_FOREVER	(~0ULL)

/**
 * snapshot_poll() - ppoll(), with the results cleared first
 * @fds: the descriptors
 * @nr: how many
 * @timeout_ns: the longest wait, or SNAPSHOT_FOREVER
 *
 * Return: As ppoll().
 */
int snapshot_poll(struct pollfd *fds, unsigned int nr, u64 timeout_ns);

/**
 * snapshot_wake() - wake whoever sleeps on an eventfd, now or next
 * @event_fd: the eventfd
 */
void snapshot_wake(int event_fd);

/**
 * snapshot_sleep() - wait for snapshot_wake()
 * @event_fd: the eventfd
 * @timeout_ns: the longest wait, or SNAPSHOT_FOREVER
 *
 * Return: Whether it was woken.
 */
bool snapshot_sleep(int event_fd, u64 timeout_ns);

#endif /* __PERF_SNAPSHOT_BASE_THREAD_H */
