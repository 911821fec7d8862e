// SPDX-License-Identifier: GPL-2.0
/* Standard error, without waiting for its reader. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/eventfd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "util/debug.h"
#include "util/mutex.h"
#include "snapshot/base/log.h"
#include "snapshot/base/thread.h"

#define QUEUE_SIZE	(64 * 1024)
#define PATIENCE_NS	(100 * NSEC_PER_MSEC)
#define STOP_NS		NSEC_PER_SEC

static struct {
	struct snapshot_thread thread;
	FILE *file;		/* its lock makes the printers take turns */
	int written_fd;

	struct mutex lock;	/* for what follows */
	char queue[QUEUE_SIZE];
	size_t len;
	unsigned int dropped;
} messages;

static bool is_behind(void)
{
	bool behind;

	mutex_lock(&messages.lock);
	behind = messages.len;
	mutex_unlock(&messages.lock);
	return behind;
}

static ssize_t enqueue(void *cookie __maybe_unused, const char *text, size_t len)
{
	bool behind;

	mutex_lock(&messages.lock);
	behind = messages.len;
	if (messages.dropped || len > QUEUE_SIZE - messages.len) {
		messages.dropped++;
	} else {
		memcpy(messages.queue + messages.len, text, len);
		messages.len += len;
	}
	mutex_unlock(&messages.lock);

	snapshot_wake(messages.thread.wake_fd);
	/* Waiting keeps the message in order with what follows, unless the reader lags. */
	while (!behind && is_behind() && snapshot_sleep(messages.written_fd, PATIENCE_NS))
		;
	return len;
}

static void *write_messages(void *arg __maybe_unused)
{
	size_t len = 0;

	for (;;) {
		/* This is read before the queue, so that no message is left behind at the end. */
		bool last = snapshot_thread__stopping(&messages.thread);

		mutex_lock(&messages.lock);
		messages.len -= len;
		memmove(messages.queue, messages.queue + len, messages.len);
		if (!messages.len && messages.dropped) {
			messages.len = scnprintf(messages.queue, QUEUE_SIZE,
						 "[ perf record: %u messages were dropped while standard error was not read ]\n",
						 messages.dropped);
			messages.dropped = 0;
		}
		len = messages.len;
		mutex_unlock(&messages.lock);

		if (len) {
			writen(STDERR_FILENO, messages.queue, len);
			continue;
		}
		snapshot_wake(messages.written_fd);
		if (last)
			return NULL;
		snapshot_sleep(messages.thread.wake_fd, SNAPSHOT_FOREVER);
	}
}

int snapshot_log__start(void)
{
	const cookie_io_functions_t ops = { .write = enqueue };
	int err;

	snapshot_mutex__init(&messages.lock);
	messages.written_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	messages.file = messages.written_fd < 0 ? NULL : fopencookie(NULL, "w", ops);
	if (!messages.file)
		return -errno;

	setvbuf(messages.file, NULL, _IOLBF, BUFSIZ);
	err = snapshot_thread__start(&messages.thread, "perf-log", false, write_messages, NULL);
	if (!err && debug_file() == stderr)
		debug_set_file(messages.file);
	return err;
}

void snapshot_log__stop(void)
{
	if (!messages.file || !snapshot_thread__stop_within(&messages.thread, STOP_NS))
		return;

	if (debug_file() == messages.file)
		debug_set_file(stderr);
	fclose(messages.file);
	close(messages.written_fd);
	messages.file = NULL;
}
