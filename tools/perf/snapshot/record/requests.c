// SPDX-License-Identifier: GPL-2.0
/* Serving what people ask of a running recorder. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <internal/lib.h>
#include <linux/string.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/record.h"
#include "snapshot/base/atomic-file.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/units.h"
#include "snapshot/events/evsel-info.h"
#include "snapshot/record/requests.h"

/* Signals that come faster than this are a burst, and share a snapshot. */
#define BURST_NS	(100 * NSEC_PER_MSEC)

#define WRITER_HANGS_NS	(4ULL * NSEC_PER_SEC)

/* This is as long as an ack, since some clients read a fixed size. */
#define CONTROL_FAILED	"err\n"

static void batch_init(struct snapshot_batch *batch)
{
	memset(batch, 0, sizeof(*batch));
	INIT_LIST_HEAD(&batch->clients);
}

void snapshot_requests__init(struct snapshot_requests *requests, struct snapshot_recorder *rec)
{
	*requests = (struct snapshot_requests){ .rec = rec };
	batch_init(&requests->pending);
	batch_init(&requests->serving);
	INIT_LIST_HEAD(&requests->resizes);
}

void snapshot_requests__add(struct snapshot_requests *requests, enum snapshot_cause cause,
			    const char *detail)
{
	struct snapshot_batch *batch = &requests->pending;

	if (!batch->cause || detail) {
		batch->cause = cause;
		scnprintf(batch->detail, sizeof(batch->detail), "%s", detail ?: "");
	}
	batch->urgent |= cause != SNAPSHOT_CAUSE_SIGNAL;
	batch->acks += cause == SNAPSHOT_CAUSE_CONTROL;
}

/* Returns a file of struct snapshot_trigger_status, or -1. */
static int list_triggers(struct snapshot_recorder *rec)
{
	struct strbuf table = { };
	int fd = -1;

	if (!snapshot_added_triggers__list_all(&rec->added, &table) && table.len)
		fd = memfd_create("perf-triggers", MFD_CLOEXEC);
	if (fd >= 0)
		writen(fd, table.buf, table.len);
	strbuf_release(&table);
	return fd;
}

static void answer_status(struct snapshot_requests *requests, struct snapshot_client *client)
{
	struct snapshot_recorder *rec = requests->rec;
	struct snapshot_reply reply = {
		.memory = snapshot_recorder__memory(rec),
		.nr_snapshots = requests->nr_written,
	};
	u64 held, uptime = snapshot_clock__now(&rec->clock) - rec->started;
	struct evsel *evsel;
	int triggers = list_triggers(rec);
	size_t len = 0;

	snapshot_capture__oldest(&rec->capture, &held);
	held = min(held, uptime);
	reply.held_ns = min(held, rec->options->window ?: held);

	reply.nr_rings = snapshot_capture__count_rings(&rec->capture, &reply.ring_size);

	evlist__for_each_entry(rec->evlist, evsel) {
		if (snapshot_evsel__is_recorded(evsel))
			len += scnprintf(reply.events + len, sizeof(reply.events) - len, "%s%s",
					 len ? "\n" : "", evsel__name(evsel));
	}
	snapshot_path__absolute(reply.text, sizeof(reply.text), rec->options->path);
	snapshot_server__answer(&rec->server, client, &reply, triggers);
	if (triggers >= 0)
		close(triggers);
}

void snapshot_requests__read_socket(struct snapshot_requests *requests)
{
	struct snapshot_client *client, *next;
	LIST_HEAD(clients);

	snapshot_server__process(&requests->rec->server, &clients);
	list_for_each_entry_safe(client, next, &clients, node) {
		if (client->request.type == SNAPSHOT_REQUEST_STATUS) {
			answer_status(requests, client);
		} else if (client->request.type == SNAPSHOT_REQUEST_CHUNK ||
			   client->request.type == SNAPSHOT_REQUEST_HISTORY) {
			snapshot_chunks__ask(&requests->rec->chunks, requests->rec, client);
		} else if (client->request.type == SNAPSHOT_REQUEST_ADD ||
			   client->request.type == SNAPSHOT_REQUEST_REMOVE) {
			snapshot_added_triggers__ask(&requests->rec->added, client);
		} else if (client->request.type == SNAPSHOT_REQUEST_RESIZE &&
			   requests->rec->journal.region) {
			snapshot_server__refuse(&requests->rec->server, client, -EBUSY,
						"its rings are in reserved memory, and keep their size; restart it with another -m");
		} else if (client->request.type == SNAPSHOT_REQUEST_RESIZE) {
			list_move_tail(&client->node, &requests->resizes);
		} else {
			list_move_tail(&client->node, &requests->pending.clients);
			snapshot_requests__add(requests, SNAPSHOT_CAUSE_DUMP, NULL);
		}
	}
}

static void answer_resize(struct snapshot_requests *requests, struct snapshot_client *client,
			  int err)
{
	struct snapshot_recorder *rec = requests->rec;

	if (!err)
		answer_status(requests, client);
	else if (err == -E2BIG)
		snapshot_server__refuse(&rec->server, client, err,
					"its rings may take %s together (--snapshot-memory), and 1GiB each",
					snapshot_size_text(rec->ring_sizes.budget.rings_max).s);
	else if (err == -ENOSPC)
		snapshot_server__refuse(&rec->server, client, -ENOMEM,
					"too little memory is free, in the machine or in its cgroup; not every ring was resized");
	else
		snapshot_server__refuse(&rec->server, client, err,
					"%s; not every ring was resized (is its 'ulimit -l' too low?)",
					strerror(-err));
}

static void serve_resizes(struct snapshot_requests *requests)
{
	struct snapshot_resizer *resizer = &requests->rec->resizer;
	struct snapshot_client *client;
	int err;

	while ((client = list_first_entry_or_null(&requests->resizes, typeof(*client), node))) {
		if (!requests->resizing)
			snapshot_resizer__resize(resizer, snapshot_ring_size(client->request.size));

		requests->resizing = !snapshot_resizer__resized(resizer, &err);
		if (requests->resizing)
			return;
		answer_resize(requests, client, err);
	}
}

static void answer_batch(struct snapshot_recorder *rec, struct snapshot_batch *batch,
			 struct snapshot_reply *reply, int fd)
{
	struct pollfd ack = { rec->opts->ctl_fd_ack, POLLOUT, 0 };
	struct snapshot_client *client, *next;

	list_for_each_entry_safe(client, next, &batch->clients, node)
		snapshot_server__answer(&rec->server, client, reply, fd);

	/* Not through the evlist, which forgets the descriptor once the other is closed. */
	for (; batch->acks && ack.fd >= 0 && snapshot_poll(&ack, 1, 0) > 0; batch->acks--) {
		if (write(ack.fd, reply->err ? CONTROL_FAILED : EVLIST_CTL_CMD_ACK_TAG,
			  sizeof(EVLIST_CTL_CMD_ACK_TAG)) < 0)
			break;
	}
	batch->acks = 0;
}

static void answer(struct snapshot_requests *requests, const struct snapshot *snapshot, int err)
{
	struct snapshot_reply reply = { .err = -err };

	if (err)
		scnprintf(reply.text, sizeof(reply.text), "%s", strerror(-err));
	else
		snapshot_path__absolute(reply.text, sizeof(reply.text), snapshot->path);
	answer_batch(requests->rec, &requests->serving, &reply, err ? -1 : snapshot->fd);
	batch_init(&requests->serving);
	requests->snapshot = NULL;
	requests->last_failed = err;
}

void snapshot_requests__watch_writer(struct snapshot_requests *requests)
{
	struct snapshot_recorder *rec = requests->rec;
	struct snapshot_reply reply = { .err = ETIMEDOUT };
	bool hangs = snapshot_writer__stalled(&rec->writer) >= WRITER_HANGS_NS;

	scnprintf(reply.text, sizeof(reply.text),
		  "the file system of %s does not answer; the snapshot is kept, and will be written when it does",
		  rec->options->path);
	if (hangs && !requests->writer_hangs)
		pr_warning("[ perf record: %s ]\n", reply.text);
	requests->writer_hangs = hangs;
	if (!hangs)
		return;

	answer_batch(rec, &requests->serving, &reply, -1);
	answer_batch(rec, &requests->pending, &reply, -1);
}

u64 snapshot_requests__serve(struct snapshot_requests *requests, bool at_once)
{
	struct snapshot_batch *pending = &requests->pending, *serving = &requests->serving;
	struct snapshot_recorder *rec = requests->rec;
	u64 now = snapshot_clock__now(&rec->clock);
	struct snapshot *snapshot;
	int err;

	serve_resizes(requests);
	if (!pending->cause || requests->snapshot)
		return UINT64_MAX;
	if (!at_once && !pending->urgent && now - requests->last_capture < BURST_NS)
		return requests->last_capture + BURST_NS;

	snapshot = snapshot__new(pending->cause, *pending->detail ? pending->detail : NULL, now);
	/* Requests from here on need a later snapshot, so they start a new batch. */
	serving->acks = pending->acks;
	list_splice(&pending->clients, &serving->clients);
	batch_init(pending);
	if (!snapshot) {
		pr_err("[ perf record: no memory for a snapshot ]\n");
		answer(requests, NULL, -ENOMEM);
		return UINT64_MAX;
	}

	err = snapshot_stalls__at_capture(rec->stalls, snapshot);
	snapshot->err = snapshot_capture__take(&rec->capture, snapshot, SNAPSHOT_TAKE_ALL) ?: err;
	requests->snapshot = snapshot;
	requests->last_capture = now;
	snapshot_writer__submit(&rec->writer, snapshot);
	return UINT64_MAX;
}

static void report(const struct snapshot_recorder *rec, const struct snapshot *snapshot)
{
	const struct snapshot_info *info = &snapshot->info;
	u64 held = snapshot_info__held(info);
	char *line = NULL, *incident;
	size_t len;
	FILE *fp;

	if (snapshot->err) {
		fprintf(debug_file(),
			"[ perf record: cannot write a snapshot beside %s: %s; earlier ones are intact ]\n",
			rec->options->path, strerror(-snapshot->err));
		return;
	}

	/* In one write, so that it reaches a log as one line. */
	fp = quiet ? NULL : open_memstream(&line, &len);
	if (!fp)
		return;

	fprintf(fp, "[ perf record: snapshot %s: %s, %s held, on %s%s%s", snapshot->path,
		snapshot_size_text(snapshot->size).s,
		snapshot_time_text(held - snapshot_info__paused(info, info->head.end - held)).s,
		snapshot_cause__name(info->head.cause),
		info->detail ? " " : "", info->detail ?: "");
	if (info->head.suppressed)
		fprintf(fp, " (%llu suppressed before it)",
			(unsigned long long)info->head.suppressed);
	fputs(", ", fp);
	snapshot_info__fprintf_losses(info, rec->evlist, fp);
	incident = snapshot_incident__sentence(info);
	if (incident) {
		fputs("; ", fp);
		snapshot_escape__print(fp, incident);
	}
	free(incident);
	fputs(" ]\n", fp);
	if (!fclose(fp))
		fputs(line, debug_file());
	free(line);
}

void snapshot_requests__collect(struct snapshot_requests *requests)
{
	struct snapshot *snapshot;

	while ((snapshot = snapshot_writer__collect(&requests->rec->writer))) {
		if (!snapshot__is_chunk(snapshot)) {
			report(requests->rec, snapshot);
			requests->nr_written += !snapshot->err;
		}
		snapshot_chunks__written(&requests->rec->chunks, snapshot);
		if (snapshot == requests->snapshot)
			answer(requests, snapshot, snapshot->err);
		snapshot__delete(snapshot);
	}
}

void snapshot_requests__exit(struct snapshot_requests *requests)
{
	struct snapshot_client *client, *next;

	list_for_each_entry_safe(client, next, &requests->resizes, node)
		snapshot_server__refuse(&requests->rec->server, client, -ESRCH, "it is ending");
}
