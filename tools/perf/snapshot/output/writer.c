// SPDX-License-Identifier: GPL-2.0
/* From captured windows to a named file. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "snapshot/ring/compress.h"
#include "snapshot/events/sampled-tasks.h"
#include "snapshot/file/perf-data.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/history/sideband.h"
#include "snapshot/output/exec.h"
#include "snapshot/output/trim.h"
#include "snapshot/output/writer.h"

/* A buffer for the history that has grown beyond this is given back. */
#define HISTORY_KEEP	(1024 * 1024)

static int add_entry(void *arg, const union perf_event *event, const struct snapshot_stamp *stamp)
{
	struct snapshot_writer *writer = arg;
	union perf_event rewritten;

	if (event->header.type == PERF_RECORD_MMAP2 &&
	    snapshot_registry__want(writer->sideband->registry, &event->mmap2, &rewritten.mmap2))
		event = &rewritten;
	return snapshot_template__entry(writer->template, &writer->history, event, stamp);
}

/* Find who is in the snapshot, and add to *@bytes what its records take. */
static int survey(struct snapshot_writer *writer, struct snapshot *snapshot,
		  struct hashmap *sampled,
		  u64 *bytes)
{
	struct snapshot_window trigger = {
		.data = snapshot->trigger.buf, .len = snapshot->trigger.len,
	};
	struct evlist *evlist = writer->template->evlist;
	struct snapshot_window *window;
	int err = snapshot_window__survey(&trigger, evlist, sampled);

	list_for_each_entry(window, &snapshot->windows, node) {
		err = err ?: snapshot_window__load(window) ?:
		      snapshot_window__survey(window, evlist, sampled);
		snapshot_window__unload(window);
		if (window->extent.last <= snapshot->until)
			snapshot->info.head.end = max(snapshot->info.head.end, window->extent.last);
		*bytes += window->len;
	}
	list_for_each_entry(window, &snapshot->aux, node) {
		/* The trace is not looked into. */
		*bytes += window->len;
	}
	return err;
}

static int gather_history(struct snapshot_writer *writer, struct snapshot *snapshot,
			  struct snapshot_replay *replay, u64 *bytes)
{
	struct snapshot_loss dropped = { .kind = SNAPSHOT_LOSS_MAPPINGS, .cpu = -1 };
	struct hashmap sampled;
	int err;

	snapshot_id_map__init(&sampled);
	err = survey(writer, snapshot, &sampled, bytes);

	*replay = (struct snapshot_replay){
		.sampled = writer->template->aux ? NULL : &sampled,
		.until = snapshot->info.head.end,
		.fn = add_entry,
		.arg = writer,
	};
	writer->history.len = 0;
	err = err ?: snapshot_sideband__replay(writer->sideband, replay);
	snapshot_id_map__clear(&sampled);

	*bytes += writer->history.len;
	dropped.amount = replay->dropped_maps;
	return err ?: snapshot_info__add_loss(&snapshot->info, &dropped);
}

/* Losses from before the oldest record are not this file's. */
static void drop_old_losses(struct snapshot_info *info)
{
	u64 since = info->head.end;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < info->nr_spans; i++)
		since = min(since, info->spans[i].since);
	for (unsigned int i = 0; i < info->nr_losses; i++) {
		if (snapshot_loss__type(&info->losses[i])->unit || info->losses[i].to >= since)
			info->losses[kept++] = info->losses[i];
	}
	info->nr_losses = kept;
}

static int write_file(struct snapshot_writer *writer, struct snapshot *snapshot, int fd,
		      const struct snapshot_known *known, u64 bytes)
{
	struct snapshot_window *window;
	struct snapshot_perf_data file;
	int err = 0;

	snapshot_perf_data__begin(&file, writer->template, fd, bytes);
	list_for_each_entry(window, &snapshot->aux, node)
		snapshot_perf_data__add_aux(&file, (union perf_event *)window->data, window->len);
	snapshot_perf_data__add(&file, writer->history.buf, writer->history.len);

	list_for_each_entry(window, &snapshot->windows, node) {
		err = err ?: file.err ?: snapshot_window__load(window) ?:
		      snapshot__trim(snapshot, window, writer->template->evlist, known);
		if (!err)
			snapshot_perf_data__add(&file, window->data, window->len);
		snapshot_window__unload(window);
	}
	snapshot_perf_data__add(&file, snapshot->trigger.buf, snapshot->trigger.len);

	drop_old_losses(&snapshot->info);
	err = snapshot_perf_data__finish(&file, &snapshot->info) ?: err;
	snapshot->size = file.size;
	return err;
}

static int write_snapshot(struct snapshot_writer *writer, struct snapshot *snapshot)
{
	struct snapshot_atomic_file draft;
	struct snapshot_replay replay;
	u64 bytes = 0;
	int err = snapshot->err ?: gather_history(writer, snapshot, &replay, &bytes);

	snapshot_capture__landed(writer->capture);
	err = snapshot_primer__take(&writer->primer, &draft) ?: err ?:
	      write_file(writer, snapshot, draft.fd, &replay.known, bytes) ?:
	      snapshot_retention__publish(writer->retention, &draft, snapshot->info.head.wall_time,
					  snapshot->source, &snapshot->path);
	if (!err) {
		snapshot->fd = draft.fd;
		draft.fd = -1;
	}
	snapshot_atomic_file__close(&draft);
	snapshot__drop_data(snapshot);
	if (writer->history.alloc > HISTORY_KEEP)
		strbuf_release(&writer->history);
	return err;
}

static struct snapshot *first_of(struct snapshot_writer *writer, struct list_head *list)
{
	struct snapshot *snapshot;

	mutex_lock(&writer->lock);
	snapshot = list_first_entry_or_null(list, struct snapshot, node);
	mutex_unlock(&writer->lock);
	return snapshot;
}

static void process(struct snapshot_writer *writer, struct snapshot *snapshot)
{
	int fd;

	snapshot->err = write_snapshot(writer, snapshot);
	snapshot_registry__save(writer->sideband->registry, !snapshot->err);
	if (!snapshot->err) {
		snapshot_exec__add(writer->exec, snapshot->path);
		snapshot_retention__prune(writer->retention, snapshot_exec__busy, writer->exec);
	}

	fd = snapshot->err ? -1 : fcntl(snapshot->fd, F_DUPFD_CLOEXEC, 0);
	mutex_lock(&writer->lock);
	list_move_tail(&snapshot->node, &writer->done);
	mutex_unlock(&writer->lock);
	snapshot_wake(writer->done_fd);

	/* The machine may be about to go down, so start the file on its way to the disk. */
	if (fd >= 0) {
		sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
		close(fd);
	}
}

static void *writer_thread(void *arg)
{
	struct snapshot_writer *writer = arg;

	for (;;) {
		bool last = snapshot_thread__stopping(&writer->thread);
		struct snapshot *snapshot = first_of(writer, &writer->todo);

		if (snapshot) {
			process(writer, snapshot);
			continue;
		}

		/* The command wakes us when it lets go of a file. */
		if (snapshot_exec__released(writer->exec))
			snapshot_retention__prune(writer->retention, snapshot_exec__busy,
						  writer->exec);
		if (last)
			return NULL;
		snapshot_sleep(writer->thread.wake_fd, SNAPSHOT_FOREVER);
	}
}

static void release(struct snapshot_writer *writer)
{
	struct snapshot *snapshot;

	snapshot_primer__stop(&writer->primer);
	while ((snapshot = snapshot_writer__collect(writer)))
		snapshot__delete(snapshot);
	strbuf_release(&writer->history);
	mutex_destroy(&writer->lock);
}

int snapshot_writer__start(struct snapshot_writer *writer)
{
	int err;

	/* Touched now, so that the recorder's memory does not grow with use. */
	if (strbuf_init(&writer->history, HISTORY_KEEP / 2))
		return -ENOMEM;
	memset(writer->history.buf, 0, writer->history.alloc);

	mutex_init(&writer->lock);
	INIT_LIST_HEAD(&writer->todo);
	INIT_LIST_HEAD(&writer->done);
	err = snapshot_primer__start(&writer->primer, writer->retention->path) ?:
	      snapshot_thread__start(&writer->thread, "perf-writer", false, writer_thread, writer);
	if (err)
		release(writer);
	return err;
}

/* Writes what has been submitted first. What has not been collected is dropped. */
void snapshot_writer__stop(struct snapshot_writer *writer)
{
	if (!writer->thread.running)
		return;

	snapshot_thread__stop(&writer->thread);
	release(writer);
}

/* All that the rings hold is about to be captured, and then submitted. */
void snapshot_writer__expect(struct snapshot_writer *writer)
{
	if (!writer->template->comp_level)
		snapshot_primer__prime(&writer->primer, snapshot_capture__bytes(writer->capture));
}

/* @snapshot has been through snapshot_capture__take(). It comes back even if that failed. */
void snapshot_writer__submit(struct snapshot_writer *writer, struct snapshot *snapshot)
{
	mutex_lock(&writer->lock);
	list_add_tail(&snapshot->node, &writer->todo);
	mutex_unlock(&writer->lock);
	snapshot_wake(writer->thread.wake_fd);
}

/* How many snapshots are yet to be written; *@own of them are from @source. */
unsigned int snapshot_writer__backlog(struct snapshot_writer *writer, const void *source,
				      unsigned int *own)
{
	const struct snapshot *snapshot;
	unsigned int nr = 0;

	*own = 0;
	mutex_lock(&writer->lock);
	list_for_each_entry(snapshot, &writer->todo, node) {
		*own += snapshot->source == source;
		nr++;
	}
	mutex_unlock(&writer->lock);
	return nr;
}

/* Nothing is left to write, or to collect. */
bool snapshot_writer__idle(struct snapshot_writer *writer)
{
	return !first_of(writer, &writer->todo) && !first_of(writer, &writer->done);
}

struct snapshot *snapshot_writer__collect(struct snapshot_writer *writer)
{
	struct snapshot *snapshot;

	mutex_lock(&writer->lock);
	snapshot = list_first_entry_or_null(&writer->done, struct snapshot, node);
	if (snapshot)
		list_del_init(&snapshot->node);
	mutex_unlock(&writer->lock);
	return snapshot;
}
