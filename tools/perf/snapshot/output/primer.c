// SPDX-License-Identifier: GPL-2.0
/*
 * Half of what writing a file costs is finding pages for it. Nothing can be
 * written until the rings have been copied and the history is known, so in that
 * time another CPU fills the file with zeroes. The writer takes it as it is.
 */
#include <fcntl.h>
#include <unistd.h>
#include <linux/compiler.h>
#include <linux/kernel.h>

#include "snapshot/output/primer.h"

/* The writer waits for at most one write of this size. */
#define STEP		(256 * 1024)

/* With no CPU to spare, the zeroes are in the snapshot's way. */
#define PRIMED_MAX	(16 * 1024 * 1024)

/* Returns whether there may be more to do. The writer will meet any error again. */
static bool step(struct snapshot_primer *primer)
{
	static char zeroes[STEP];
	size_t wanted = READ_ONCE(primer->wanted);

	if (primer->done + STEP > wanted)
		return false;

	if (primer->draft.fd < 0) {
		if (snapshot_atomic_file__open(&primer->draft, primer->path))
			return false;
		fallocate(primer->draft.fd, 0, 0, wanted);
	}
	primer->done += STEP;
	return pwrite(primer->draft.fd, zeroes, STEP, primer->done - STEP) == STEP;
}

static void *primer_thread(void *arg)
{
	struct snapshot_primer *primer = arg;

	while (!snapshot_thread__stopping(&primer->thread)) {
		mutex_lock(&primer->lock);
		while (step(primer))
			;
		mutex_unlock(&primer->lock);
		snapshot_sleep(primer->thread.wake_fd, SNAPSHOT_FOREVER);
	}
	return NULL;
}

/* Files are made beside @path. */
int snapshot_primer__start(struct snapshot_primer *primer, const char *path)
{
	*primer = (struct snapshot_primer){ .path = path, .draft.fd = -1 };
	mutex_init(&primer->lock);
	return snapshot_thread__start(&primer->thread, "perf-primer", false, primer_thread, primer);
}

void snapshot_primer__stop(struct snapshot_primer *primer)
{
	if (!primer->thread.running)
		return;

	snapshot_thread__stop(&primer->thread);
	mutex_destroy(&primer->lock);
}

/* A file of about @bytes is coming, and snapshot_primer__take() will be called. Never waits. */
void snapshot_primer__prime(struct snapshot_primer *primer, u64 bytes)
{
	if (bytes < STEP)
		return;

	WRITE_ONCE(primer->wanted, min_t(u64, bytes, PRIMED_MAX));
	snapshot_wake(primer->thread.wake_fd);
}

/* As snapshot_atomic_file__open(), but the file may have any number of zeroes in it. */
int snapshot_primer__take(struct snapshot_primer *primer, struct snapshot_atomic_file *draft)
{
	WRITE_ONCE(primer->wanted, 0);
	mutex_lock(&primer->lock);
	*draft = primer->draft;
	primer->draft = (struct snapshot_atomic_file){ .fd = -1 };
	primer->done = 0;
	mutex_unlock(&primer->lock);

	return draft->fd < 0 ? snapshot_atomic_file__open(draft, primer->path) : 0;
}
