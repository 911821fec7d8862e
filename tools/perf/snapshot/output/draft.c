// SPDX-License-Identifier: GPL-2.0
/* Errors are dropped here. The writer will meet them again. */
#include <fcntl.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "snapshot/base/disk.h"
#include "snapshot/output/draft.h"

/* A snapshot waits for at most one write of this many zeroes. */
#define FILL_STEP	(256 * 1024)

/* With no CPU to spare, the zeroes are in the snapshot's way. */
#define FILL_MAX	(16 * 1024 * 1024)

/* Returns whether there may be more to do. */
static bool fill(struct snapshot_draft *draft)
{
	static char zeroes[FILL_STEP];
	const size_t expected = __atomic_load_n(&draft->expected, __ATOMIC_RELAXED);
	const size_t offset = draft->filled;

	if (offset + FILL_STEP > expected ||
	    (draft->file.fd < 0 && snapshot_atomic_file__open(&draft->file, draft->path)))
		return false;

	if (!offset && snapshot_disk__room(draft->file.fd, SNAPSHOT_DISK_SNAPSHOTS) < (s64)expected)
		return false;

	if (!offset)
		fallocate(draft->file.fd, 0, 0, expected);
	draft->filled += FILL_STEP;
	return pwrite(draft->file.fd, zeroes, FILL_STEP, offset) == FILL_STEP;
}

static void *run(void *arg)
{
	struct snapshot_draft *draft = arg;

	while (!snapshot_thread__stopping(&draft->thread)) {
		bool more;

		mutex_lock(&draft->lock);
		more = fill(draft);
		mutex_unlock(&draft->lock);
		if (!more)
			snapshot_sleep(draft->thread.wake_fd, SNAPSHOT_FOREVER);
	}
	return NULL;
}

int snapshot_draft__start(struct snapshot_draft *draft, const char *path)
{
	draft->path = path;
	draft->file.fd = -1;
	mutex_init(&draft->lock);
	return snapshot_thread__start(&draft->thread, "perf-draft", /*urgent=*/false, run, draft);
}

void snapshot_draft__stop(struct snapshot_draft *draft)
{
	if (!draft->path)
		return;

	snapshot_thread__stop(&draft->thread);
	snapshot_atomic_file__close(&draft->file);
	mutex_destroy(&draft->lock);
}

void snapshot_draft__expect(struct snapshot_draft *draft, u64 bytes)
{
	if (bytes < FILL_STEP)
		return;

	__atomic_store_n(&draft->expected, min_t(u64, bytes, FILL_MAX), __ATOMIC_RELAXED);
	snapshot_wake(draft->thread.wake_fd);
}

struct snapshot_atomic_file snapshot_draft__take(struct snapshot_draft *draft)
{
	struct snapshot_atomic_file file;

	__atomic_store_n(&draft->expected, 0, __ATOMIC_RELAXED);
	mutex_lock(&draft->lock);
	file = draft->file;
	draft->file = (struct snapshot_atomic_file){ .fd = -1 };
	draft->filled = 0;
	mutex_unlock(&draft->lock);
	return file;
}
