// SPDX-License-Identifier: GPL-2.0
/* The directory is the only state, so its chunks outlast the recorder, and may go at any time. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "snapshot/base/array.h"
#include "snapshot/base/atomic-file.h"
#include "snapshot/base/disk.h"
#include "snapshot/base/memory.h"
#include "snapshot/output/chunk-store.h"
#include "snapshot/output/quota.h"
#include "snapshot/output/spawn.h"

#define LISTER_NICE	10
#define LISTER_LOOK_NS	NSEC_PER_SEC

struct path {
	char s[PATH_MAX];
};

static struct path path_of(const struct snapshot_chunk_store *store,
			   const struct snapshot_chunk *chunk, const char *suffix)
{
	struct path path;

	scnprintf(path.s, sizeof(path.s), "%s/%s", store->dir,
		  snapshot_chunk__name(chunk, suffix).s);
	return path;
}

static u64 bytes_of(const struct snapshot_chunk_store *store, const struct snapshot_chunk *chunk)
{
	struct stat data = { }, stalls = { };

	lstat(path_of(store, chunk, SNAPSHOT_CHUNK_SUFFIX).s, &data);
	lstat(path_of(store, chunk, SNAPSHOT_STALLS_SUFFIX).s, &stalls);
	return max_t(u64, data.st_size, data.st_blocks * 512) + stalls.st_blocks * 512;
}

static void remove_chunk(const struct snapshot_chunk_store *store,
			 const struct snapshot_chunk *chunk)
{
	unlink(path_of(store, chunk, SNAPSHOT_CHUNK_SUFFIX).s);
	unlink(path_of(store, chunk, SNAPSHOT_STALLS_SUFFIX).s);
}

/* The history has what the snapshots leave of the quota. */
static u64 most_bytes(const struct snapshot_options *options)
{
	const u64 quota = snapshot_options__quota_for_files(options);
	const u64 most = options->history_size ?: UINT64_MAX;
	u64 left;

	if (!quota)
		return most;

	left = quota - min(quota, snapshot_quota__used(options->path));
	left = max(left, quota / SNAPSHOT_QUOTA_HISTORY_SHARE);
	return min(left, most);
}

/*
 * Time is added up and not read off the clock, so that a wrong date costs no history. The newest
 * chunk stays. So that the history does not grow, the oldest also go until @spare bytes are freed.
 */
static void prune(const struct snapshot_chunk_store *store, const struct strbuf *chunks, u64 spare)
{
	const struct snapshot_chunk *oldest = (void *)chunks->buf;
	const struct snapshot_chunk *end = snapshot_array__end(chunks), *kept = end;
	const u64 most = most_bytes(store->options);
	u64 bytes = 0, time = 0;

	while (kept > oldest && time < (store->options->history_time ?: UINT64_MAX)) {
		bytes += bytes_of(store, kept - 1);
		if (bytes > most && kept < end)
			break;

		kept--;
		time += kept->to - kept->from;
	}
	for (; oldest < kept || (spare && oldest + 1 < end); oldest++) {
		spare -= min(spare, bytes_of(store, oldest));
		remove_chunk(store, oldest);
	}
}

static int copy_all(int to, int from, off_t size)
{
	for (off_t at = 0; at < size;) {
		const ssize_t len = sendfile(to, from, &at, size - at);

		if (len <= 0)
			return len ? -errno : -EIO;
	}
	return fdatasync(to) ? -errno : 0;
}

/* @spare gets how much must go in return, if the disk is nearly full. */
static int put_chunk(const struct snapshot_chunk_store *store, struct snapshot_chunk *chunk,
		     u64 *spare)
{
	const off_t size = lseek(chunk->fd, 0, SEEK_END);
	struct snapshot_atomic_file file = { .fd = -1 };
	int err = snapshot_chunk__sum(chunk->fd, &chunk->sum);
	const struct path path = path_of(store, chunk, SNAPSHOT_CHUNK_SUFFIX);

	err = err ?: snapshot_atomic_file__open(&file, path.s);
	if (!err && snapshot_disk__room(file.fd, SNAPSHOT_DISK_SNAPSHOTS) < size)
		err = -ENOSPC;
	err = err ?: copy_all(file.fd, chunk->fd, size) ?:
	      snapshot_atomic_file__name(&file, path.s, /*replace=*/true);
	if (!err && snapshot_disk__room(file.fd, SNAPSHOT_DISK_HISTORY) < 0)
		*spare = size;
	snapshot_atomic_file__close(&file);
	return err;
}

static void start_lister(struct snapshot_chunk_store *store)
{
	const char *const argv[] = {
		"perf", "snapshot", "summary", "--prepare", "--", store->dir, NULL,
	};
	const struct snapshot_spawn silent = { .fds = { -1, -1, -1 } };
	pid_t pid;

	if (!snapshot_spawn("/proc/self/exe", argv, &silent, &pid)) {
		snapshot_memory__limit(pid, min(store->why_bytes, snapshot_memory().available / 2));
		setpriority(PRIO_PGRP, pid, LISTER_NICE);
		__atomic_store_n(&store->lister, pid, __ATOMIC_RELAXED);
	}
}

static void run(struct snapshot_job_queue *queue, struct list_head *node)
{
	struct snapshot_chunk_store *store = container_of(queue, typeof(*store), queue);
	struct snapshot_chunk_job *job = list_entry(node, typeof(*job), node);
	const struct snapshot_chunk *end;
	struct strbuf chunks = { };
	u64 spare = 0;

	mkdir(store->dir, 0700);
	job->err = snapshot_chunks__list(&chunks, store->dir);
	end = snapshot_array__end(&chunks);
	job->chunk.serial = chunks.len ? end[-1].serial + 1 : 1;
	if (!job->err && job->chunk.fd >= 0)
		job->err = put_chunk(store, &job->chunk, &spare) ?:
			   strbuf_add(&chunks, &job->chunk, sizeof(job->chunk));
	prune(store, &chunks, spare);
	strbuf_release(&chunks);

	if (!job->err && job->chunk.fd >= 0 && store->options->stalls && !store->lister)
		start_lister(store);
}

static u64 between_jobs(struct snapshot_job_queue *queue)
{
	struct snapshot_chunk_store *store = container_of(queue, typeof(*store), queue);

	if (!snapshot_job_queue__idle(queue))
		snapshot_wake(store->done_fd);

	/* It may hang on a disk, so at the end it is not waited for. */
	if (snapshot_thread__stopping(&queue->thread)) {
		snapshot_chunk_store__abandon(store);
		return SNAPSHOT_FOREVER;
	}
	if (store->lister && waitpid(store->lister, NULL, WNOHANG))
		__atomic_store_n(&store->lister, 0, __ATOMIC_RELAXED);
	return store->lister ? LISTER_LOOK_NS : SNAPSHOT_FOREVER;
}

static const struct snapshot_job_ops store_ops = { "perf-history", run, between_jobs };

int snapshot_chunk_store__start(struct snapshot_chunk_store *store,
				const struct snapshot_options *options, u64 why_bytes, int done_fd)
{
	struct path inside;

	*store = (struct snapshot_chunk_store){
		.options = options, .why_bytes = why_bytes, .done_fd = done_fd,
	};
	scnprintf(store->dir, sizeof(store->dir), "%s" SNAPSHOT_HISTORY_SUFFIX, options->path);
	scnprintf(inside.s, sizeof(inside.s), "%s/.", store->dir);

	/* A disk that is full now may not be later. */
	if ((mkdir(store->dir, 0700) && (errno == ENOSPC || errno == EDQUOT)) ||
	    !access(inside.s, W_OK)) {
		snapshot_path__sweep(inside.s);
		return snapshot_job_queue__start(&store->queue, &store_ops);
	}

	pr_err("--snapshot-history: cannot write in %s: %m; move it away, or choose another place with -o\n",
	       store->dir);
	return -EIO;
}

void snapshot_chunk_store__abandon(struct snapshot_chunk_store *store)
{
	const pid_t pid = __atomic_load_n(&store->lister, __ATOMIC_RELAXED);

	if (pid)
		kill(-pid, SIGKILL);
}

void snapshot_chunk_store__stop(struct snapshot_chunk_store *store)
{
	LIST_HEAD(done);

	snapshot_job_queue__stop(&store->queue, &done);
}
