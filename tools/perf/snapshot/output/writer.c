// SPDX-License-Identifier: GPL-2.0
/* From captured windows to a named file. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <linux/magic.h>

#include "snapshot/base/memory.h"
#include "snapshot/base/settings.h"
#include "snapshot/file/perf-data.h"
#include "snapshot/history/kernel-functions.h"
#include "snapshot/history/sideband.h"
#include "snapshot/stall/stalls.h"
#include "snapshot/output/exec.h"
#include "snapshot/output/rounds.h"
#include "snapshot/output/victim.h"
#include "snapshot/output/writer.h"

/* A buffer for the history that has grown beyond this is given back. */
#define HISTORY_KEEP	(1024 * 1024)

static bool make_room(struct snapshot_room *room, u64 bytes)
{
	struct snapshot_writer *writer = container_of(room, struct snapshot_writer, room);

	return snapshot_retention__make_room(writer->retention, bytes, snapshot_exec__busy,
					     writer->exec);
}

/* A file on tmpfs is memory, which the programs that are recorded may need. */
static int check_tmpfs(struct snapshot_writer *writer, int fd, u64 bytes)
{
	struct statfs disk;

	if (writer->template->comp_level || fstatfs(fd, &disk) || disk.f_type != TMPFS_MAGIC)
		return 0;

	while (bytes > snapshot_memory().available / 2) {
		if (!make_room(&writer->room, 0))
			return -ENOMEM;
	}
	return 0;
}

static int write_file(struct snapshot_writer *writer, struct snapshot_records *records, int fd)
{
	struct snapshot *snapshot = records->snapshot;
	const bool is_chunk = snapshot__is_chunk(snapshot);
	struct snapshot_window *window;
	struct snapshot_perf_data file;
	int err;

	snapshot_perf_data__begin(&file, writer->template, fd, records->bytes,
				  is_chunk ? NULL : &writer->room, is_chunk);
	list_for_each_entry(window, &snapshot->aux, node)
		snapshot_perf_data__add_aux(&file, (union perf_event *)window->data, window->len);
	snapshot_records__write(records, &file);
	/* The sources come last, since some have been at work since the capture. */
	file.err = file.err ?: snapshot_records__add_counted(records) ?:
		   snapshot_records__add_names(records) ?:
		   snapshot_stalls__describe(writer->stalls, snapshot);

	snapshot_info__drop_old_losses(&snapshot->info);
	err = snapshot_perf_data__finish(&file, &snapshot->info);
	snapshot->size = file.size;
	return err;
}

static int open_file(struct snapshot_writer *writer, struct snapshot_atomic_file *file)
{
	return file->fd >= 0 ? 0 : snapshot_atomic_file__open(file, writer->retention->path);
}

static int write_to_disk(struct snapshot_writer *writer, struct snapshot_records *records)
{
	struct snapshot_atomic_file file = { .fd = -1 };
	struct snapshot *snapshot = records->snapshot;
	int err;

	while (snapshot_room__made(&writer->room, open_file(writer, &file), 0))
		;
	err = open_file(writer, &file) ?: check_tmpfs(writer, file.fd, records->bytes) ?:
	      write_file(writer, records, file.fd) ?:
	      snapshot_retention__publish(writer->retention, &file, snapshot->info.head.wall_time,
					  snapshot->source, &snapshot->path);
	if (!err) {
		snapshot->fd = file.fd;
		file.fd = -1;
	}
	snapshot_atomic_file__close(&file);
	return err;
}

/* Another thread stores it, so that no snapshot waits for a disk because of a chunk. */
static int write_to_memory(struct snapshot_writer *writer, struct snapshot_records *records)
{
	struct snapshot *snapshot = records->snapshot;

	snapshot->fd = memfd_create("perf-chunk", MFD_CLOEXEC);
	return snapshot->fd < 0 ? -errno : write_file(writer, records, snapshot->fd);
}

static int write_snapshot(struct snapshot_writer *writer, struct snapshot *snapshot)
{
	const bool is_chunk = snapshot__is_chunk(snapshot);
	struct snapshot_records records;
	int err;

	if (!is_chunk)
		snapshot_exec__make_way(writer->exec);
	snapshot_records__init(&records, snapshot, writer->sideband, writer->tables,
			       &writer->history, writer->capture->started);
	if (records.unwind.active || writer->stalls)
		snapshot_kernel_functions__update();
	err = snapshot->err ?: snapshot__add_victim(snapshot) ?: snapshot_records__gather(&records);
	/* This is due even after an error, or the capture would stay busy for good. */
	err = snapshot_capture__landed(writer->capture, snapshot) ?: err;
	err = err ?: is_chunk ? write_to_memory(writer, &records) : write_to_disk(writer, &records);

	/* Chunks have their own names, and would have every program that runs saved. */
	snapshot_records__finish(&records, !err && !is_chunk);
	snapshot__drop_data(snapshot);
	if (writer->history.alloc > HISTORY_KEEP)
		strbuf_release(&writer->history);
	return err;
}

static void prune(struct snapshot_writer *writer)
{
	snapshot_retention__prune(writer->retention, snapshot_exec__busy, writer->exec);
	snapshot_retention__keep_quota(writer->retention, snapshot_exec__current(writer->exec));
}

static void process(struct snapshot_job_queue *queue, struct list_head *job)
{
	struct snapshot_writer *writer = container_of(queue, struct snapshot_writer, queue);
	struct snapshot *snapshot = list_entry(job, struct snapshot, node);

	snapshot->err = write_snapshot(writer, snapshot);
	if (!snapshot->err && snapshot->path) {
		snapshot_exec__add(writer->exec, snapshot->path,
				   writer->stalls &&
				   (snapshot->source || writer->exec->options->exec));
		prune(writer);
		writer->unsynced_fd = fcntl(snapshot->fd, F_DUPFD_CLOEXEC, 0);
	}
	writer->finished = true;
}

static u64 between_snapshots(struct snapshot_job_queue *queue)
{
	struct snapshot_writer *writer = container_of(queue, struct snapshot_writer, queue);
	const bool finished = writer->finished;
	bool released;
	u64 timeout;

	if (finished)
		snapshot_wake(writer->done_fd);
	writer->finished = false;

	/* The machine may be about to go down, so start the file on its way to the disk. */
	if (writer->unsynced_fd >= 0) {
		sync_file_range(writer->unsynced_fd, 0, 0, SYNC_FILE_RANGE_WRITE);
		close(writer->unsynced_fd);
		writer->unsynced_fd = -1;
	}
	if (finished)
		snapshot_memory__trim();

	timeout = snapshot_exec__step(writer->exec, &released);
	if (released)
		prune(writer);
	return timeout;
}

static const struct snapshot_job_ops writer_ops = { "perf-writer", process, between_snapshots };

int snapshot_writer__start(struct snapshot_writer *writer)
{
	/* Touched now, so that the recorder's memory does not grow with use. */
	if (strbuf_init(&writer->history, HISTORY_KEEP / 2))
		return -ENOMEM;
	memset(writer->history.buf, 0, writer->history.alloc);

	writer->unsynced_fd = -1;
	writer->room.make = make_room;
	return snapshot_job_queue__start(&writer->queue, &writer_ops) ?:
	       -pthread_getcpuclockid(writer->queue.thread.handle, &writer->progress.clock);
}

void snapshot_writer__stop(struct snapshot_writer *writer)
{
	struct snapshot *snapshot, *next;
	LIST_HEAD(uncollected);

	snapshot_job_queue__stop(&writer->queue, &uncollected);
	list_for_each_entry_safe(snapshot, next, &uncollected, node)
		snapshot__delete(snapshot);
	strbuf_release(&writer->history);
}

void snapshot_writer__submit(struct snapshot_writer *writer, struct snapshot *snapshot)
{
	snapshot_job_queue__add(&writer->queue, &snapshot->node);
}

static bool is_from(const struct list_head *job, const void *source)
{
	return !source || list_entry(job, struct snapshot, node)->source == source;
}

unsigned int snapshot_writer__backlog(struct snapshot_writer *writer, const void *source)
{
	return snapshot_job_queue__count(&writer->queue, is_from, source);
}

u64 snapshot_writer__stalled(struct snapshot_writer *writer)
{
	return snapshot_progress__stalled(&writer->progress,
					  snapshot_writer__backlog(writer, NULL));
}

bool snapshot_writer__idle(struct snapshot_writer *writer)
{
	return snapshot_job_queue__idle(&writer->queue);
}

struct snapshot *snapshot_writer__collect(struct snapshot_writer *writer)
{
	struct list_head *job = snapshot_job_queue__collect(&writer->queue);

	return job ? list_entry(job, struct snapshot, node) : NULL;
}
