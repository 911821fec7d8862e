// SPDX-License-Identifier: GPL-2.0
/*
 * A chunk begins where the disk's history ends. So if one cannot be stored, the next has its time
 * too, as far as the spill still holds that.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "util/debug.h"
#include "snapshot/base/units.h"
#include "snapshot/record/recorder.h"

#define CHUNK_NS	(30ULL * NSEC_PER_SEC)

/* A record is stamped a little before it is stored, so each chunk has the last one's end again. */
#define OVERLAP_NS	(100 * NSEC_PER_MSEC)

/* The time of day has jumped if it is this far from where it should be. */
#define STEP_NS		(200 * NSEC_PER_MSEC)

static u64 to_wall(const struct snapshot_chunks *chunks, u64 now)
{
	return snapshot_clock__to_wall(&chunks->rec->clock, now) - now;
}

/* The spill must hold more than one chunk, also when a small one is full. */
static u64 period(const struct snapshot_chunks *chunks)
{
	struct snapshot_capture *capture = &chunks->rec->capture;
	u64 held;

	snapshot_capture__oldest(capture, &held);
	held = min(held, capture->window ?: UINT64_MAX) / 3;
	return min_t(u64, max_t(u64, held, NSEC_PER_SEC), CHUNK_NS);
}

int snapshot_chunks__start(struct snapshot_chunks *chunks, struct snapshot_recorder *rec,
			   u64 why_bytes)
{
	const u64 now = snapshot_clock__now(&rec->clock);

	if (!snapshot_options__has_history(rec->options))
		return 0;

	*chunks = (struct snapshot_chunks){
		.rec = rec, .run = rec->registry.nonce, .from = now, .must_prune = true,
	};
	INIT_LIST_HEAD(&chunks->waiting);
	INIT_LIST_HEAD(&chunks->served);
	INIT_LIST_HEAD(&chunks->job.node);
	chunks->to_wall = to_wall(chunks, now);
	chunks->due = now + period(chunks);
	return snapshot_chunk_store__start(&chunks->store, rec->options, why_bytes, rec->wake_fd);
}

static void refuse_all(struct snapshot_chunks *chunks, struct list_head *clients, int err)
{
	struct snapshot_client *client, *next;

	list_for_each_entry_safe(client, next, clients, node)
		snapshot_server__refuse(&chunks->rec->server, client, err, "%s", strerror(-err));
}

void snapshot_chunks__exit(struct snapshot_chunks *chunks)
{
	if (!chunks->rec)
		return;

	refuse_all(chunks, &chunks->waiting, -ESRCH);
	refuse_all(chunks, &chunks->served, -ESRCH);
}

void snapshot_chunks__ask(struct snapshot_chunks *chunks, struct snapshot_recorder *rec,
			  struct snapshot_client *client)
{
	struct snapshot_reply reply = { };

	if (!chunks->rec) {
		snapshot_server__refuse(&rec->server, client, -ENOENT, "it keeps no history");
	} else if (client->request.type == SNAPSHOT_REQUEST_CHUNK) {
		list_move_tail(&client->node, &chunks->waiting);
	} else {
		snapshot_path__absolute(reply.text, sizeof(reply.text), chunks->store.dir);
		snapshot_server__answer(&rec->server, client, &reply, -1);
	}
}

/* The context switches are too many for the disk, as they are for the spill. */
static void drop_needless(struct snapshot *snapshot)
{
	struct snapshot_window *window, *next;

	list_for_each_entry_safe(window, next, &snapshot->windows, node) {
		const struct snapshot_brief_group *brief =
			&snapshot->plan->brief[window->place.group];

		if ((brief->loss && !brief->bytes_per_second) ||
		    (window->compressed && window->extent.last < snapshot->from))
			snapshot_window__delete(window);
	}
}

static void take(struct snapshot_chunks *chunks, u64 now, bool routine)
{
	struct snapshot *snapshot = snapshot__new(SNAPSHOT_CAUSE_HISTORY, NULL, now);
	struct snapshot_recorder *rec = chunks->rec;
	int err;

	if (!snapshot)
		return;

	snapshot->from = chunks->from;
	snapshot->routine = routine;
	err = snapshot_stalls__at_capture(rec->stalls, snapshot);
	snapshot->err = snapshot_capture__take(&rec->capture, snapshot, SNAPSHOT_TAKE_ALL) ?: err;
	snapshot->info.head.wall_time = now + chunks->to_wall;
	drop_needless(snapshot);
	chunks->writing = snapshot;
	chunks->writing_run = chunks->run;
	snapshot_writer__submit(&rec->writer, snapshot);
}

static void note_result(struct snapshot_chunks *chunks, int err)
{
	if (err && err != chunks->err)
		pr_warning("[ perf record: cannot add to the history in %s: %s; it will lack what the spill no longer holds by the time that it can ]\n",
			   chunks->store.dir, strerror(-err));
	else if (!err && chunks->err)
		pr_warning("[ perf record: the history in %s is being written again ]\n",
			   chunks->store.dir);
	chunks->err = err;
}

static void store(struct snapshot_chunks *chunks, struct snapshot_chunk chunk)
{
	chunks->job.chunk = chunk;
	chunks->storing = true;
	chunks->must_prune = false;
	snapshot_job_queue__add(&chunks->store.queue, &chunks->job.node);
}

static void collect(struct snapshot_chunks *chunks)
{
	const struct snapshot_chunk_job *job = &chunks->job;

	if (!chunks->storing || !snapshot_job_queue__collect(&chunks->store.queue))
		return;

	chunks->storing = false;
	if (job->chunk.fd < 0)
		return;

	close(job->chunk.fd);
	note_result(chunks, job->err);
	if (!job->err)
		chunks->from = chunks->next_from;
}

/* A chunk has one offset to the time of day, so a step ends it at once. */
static bool has_stepped(const struct snapshot_chunks *chunks, u64 now)
{
	return llabs((s64)(to_wall(chunks, now) - chunks->to_wall)) > STEP_NS;
}

static void take_routine(struct snapshot_chunks *chunks, u64 now)
{
	const s64 step = to_wall(chunks, now) - chunks->to_wall;

	take(chunks, now, /*routine=*/true);
	if (has_stepped(chunks, now)) {
		pr_warning("[ perf record: the time of day has jumped %s by %s ]\n",
			   step < 0 ? "back" : "ahead", snapshot_time_text(llabs(step)).s);
		chunks->run++;
	}
	chunks->to_wall += step;
	chunks->due = chunks->due ? now + period(chunks) : UINT64_MAX;
}

void snapshot_chunks__step(struct snapshot_chunks *chunks)
{
	u64 now;

	if (!chunks->rec)
		return;

	collect(chunks);
	now = snapshot_clock__now(&chunks->rec->clock);
	if (chunks->storing && chunks->due && now - min(now, chunks->due) > CHUNK_NS)
		note_result(chunks, -ETIMEDOUT);
	if (chunks->writing)
		return;

	if (!chunks->storing && (now >= chunks->due || has_stepped(chunks, now))) {
		take_routine(chunks, now);
	} else if (!list_empty(&chunks->waiting)) {
		list_splice_init(&chunks->waiting, &chunks->served);
		take(chunks, now, /*routine=*/false);
		if (!chunks->writing)
			refuse_all(chunks, &chunks->served, -ENOMEM);
	} else if (!chunks->storing && chunks->must_prune) {
		store(chunks, (struct snapshot_chunk){ .fd = -1 });
	}
}

static void answer(struct snapshot_chunks *chunks, const struct snapshot_chunk *chunk)
{
	struct snapshot_client *client, *next;
	struct snapshot_reply reply = { };

	strcpy(reply.text, snapshot_chunk__name(chunk, SNAPSHOT_CHUNK_SUFFIX).s);
	list_for_each_entry_safe(client, next, &chunks->served, node)
		snapshot_server__answer(&chunks->rec->server, client, &reply, chunk->fd);
}

void snapshot_chunks__written(struct snapshot_chunks *chunks, struct snapshot *snapshot)
{
	const struct snapshot_head *head = &snapshot->info.head;
	const u64 end = head->end - head->time + head->wall_time;
	const struct snapshot_chunk chunk = {
		.from = end - snapshot_info__held(&snapshot->info), .to = end,
		.run = chunks->writing_run, .fd = snapshot->fd,
	};

	if (!chunks->rec)
		return;

	if (snapshot != chunks->writing) {
		chunks->must_prune |= chunks->rec->options->quota;
		return;
	}

	chunks->writing = NULL;
	if (snapshot->err) {
		refuse_all(chunks, &chunks->served, snapshot->err);
		note_result(chunks, snapshot->err);
	} else if (snapshot->routine) {
		chunks->next_from = max(chunks->from, (u64)(head->time - OVERLAP_NS));
		snapshot->fd = -1;
		store(chunks, chunk);
	} else {
		answer(chunks, &chunk);
	}
}

void snapshot_chunks__end(struct snapshot_chunks *chunks)
{
	chunks->due = 0;
}

bool snapshot_chunks__busy(const struct snapshot_chunks *chunks)
{
	return chunks->rec && (!chunks->due || chunks->writing || chunks->storing);
}
