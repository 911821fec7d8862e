// SPDX-License-Identifier: GPL-2.0
/*
 * The sideband rings are in the region too, and a record stays in its ring until that wraps. So
 * the notes may lag behind the drain: they say how far they have each ring, and recovery reads on
 * from there.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/session.h"
#include "util/time-utils.h"
#include "snapshot/file/template.h"
#include "snapshot/binaries/registry.h"
#include "snapshot/history/sideband.h"
#include "snapshot/capture/capture.h"
#include "snapshot/persist/event-notes.h"
#include "snapshot/persist/journal.h"

/* A checkpoint is made again after this, if it has lacked build ids or room. */
#define RENEW_NS	(10ULL * NSEC_PER_SEC)

/* A driver that crashes is likely to do so soon after it is loaded. */
#define MODULE_LOOK_NS	NSEC_PER_SEC

/* A smaller change of the time of day is only that of reading two clocks. */
#define STEP_NS		(50 * NSEC_PER_MSEC)

/* Notes that are being made, for one write. */
struct batch {
	struct snapshot_journal *journal;
	u64 generation;
	struct strbuf notes;
	struct strbuf body;	/* of the next */
	bool lacks_ids;
	bool hurried;		/* they are not worth compressing */
	int err;
};

static void add(struct batch *batch, const void *data, size_t size)
{
	batch->err = batch->err ?: strbuf_add(&batch->body, data, size);
}

static void note(struct batch *batch, enum snapshot_note_type type, const struct strbuf *body)
{
	batch->err = batch->err ?: snapshot_note__append(&batch->notes, type, batch->generation,
							 body->buf, body->len, !batch->hurried);
	batch->body.len = 0;
}

static int finish(struct batch *batch, u64 offset, u64 room)
{
	const struct strbuf *notes = &batch->notes;
	int err = batch->err ?: notes->len > room ? -ENOSPC : 0;

	if (!err && notes->len &&
	    pwrite(batch->journal->region, notes->buf, notes->len, offset) < 0)
		err = -errno;
	err = err ?: (int)notes->len;
	strbuf_release(&batch->notes);
	strbuf_release(&batch->body);
	return err;
}

/* Only functions are of use. BPF programs are in the task history. */
static void read_symbols(struct strbuf *lines, bool of_modules)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char *line = NULL;
	size_t size = 0;

	lines->len = 0;
	while (file && getline(&line, &size, file) > 0) {
		const char *type = strchrnul(line, ' '), *module = strchr(line, '\t');

		if (!!module == of_modules && *type && strchr("tTwW", type[1]) &&
		    !strstr(type, " __pfx_") && !strstr(type, "[bpf]"))
			strbuf_addstr(lines, line);
	}
	free(line);
	if (file)
		fclose(file);
}

static void note_features(struct batch *batch, const struct snapshot_template *template)
{
	for (u64 feat = 0; feat < HEADER_LAST_FEATURE; feat++) {
		if (!perf_header__has_feat(&template->session->header, feat))
			continue;
		add(batch, &feat, sizeof(feat));
		add(batch, template->features[feat].buf, template->features[feat].len);
		note(batch, SNAPSHOT_NOTE_FEATURE, &batch->body);
	}
}

static int write_fixed(struct snapshot_journal *journal, const struct snapshot_run_note *run)
{
	const struct snapshot_sideband *sideband = journal->sideband;
	struct batch batch = { .journal = journal };
	int written;

	add(&batch, run, sizeof(*run));
	note(&batch, SNAPSHOT_NOTE_RUN, &batch.body);
	batch.err = batch.err ?: snapshot_events__note(sideband->events, &batch.notes);
	note(&batch, SNAPSHOT_NOTE_PROLOGUE, &sideband->template->prologue);
	note_features(&batch, sideband->template);
	if (sideband->next_module_look != UINT64_MAX)
		read_symbols(&batch.body, /*of_modules=*/false);
	note(&batch, SNAPSHOT_NOTE_SYMBOLS, &batch.body);
	note(&batch, SNAPSHOT_NOTE_HALVES, &batch.body);

	written = finish(&batch, journal->start, journal->size / 4 * 3);
	if (written < 0)
		return written;

	journal->start += written;
	journal->size -= written;
	return 0;
}

static u64 half_size(const struct snapshot_journal *journal)
{
	return round_down(journal->size / 2, sizeof(u64));
}

/* Returns whether it has changed. */
static bool update_status(struct snapshot_journal *journal)
{
	struct snapshot_capture *capture = journal->capture;
	const struct snapshot_status_note *old = (const void *)journal->status.buf;
	const u64 to_wall = snapshot_clock__to_wall(capture->clock, 0);
	size_t size;
	bool same;

	mutex_lock(&capture->lock);
	size = capture->nr_notes * sizeof(*capture->notes);
	same = journal->status.len == sizeof(*old) + size &&
	       to_wall - old->to_wall + STEP_NS < 2 * STEP_NS &&
	       !memcmp(old->missed, capture->notes, size);
	if (!same) {
		journal->status.len = 0;
		strbuf_add(&journal->status, &to_wall, sizeof(to_wall));
		strbuf_add(&journal->status, capture->notes, size);
	}
	mutex_unlock(&capture->lock);
	return !same;
}

/* With @all, also what has not changed. */
static void note_changes(struct batch *batch, bool all)
{
	struct snapshot_journal *journal = batch->journal;
	const struct snapshot_kernel_modules *modules = &journal->sideband->modules;
	const struct snapshot_template *template = journal->sideband->template;
	const u64 nr_ids = __atomic_load_n(&template->nr_added, __ATOMIC_ACQUIRE);
	const bool modules_changed = modules->nr_changes != journal->nr_module_changes;

	if (all || nr_ids != journal->nr_ids) {
		batch->err = batch->err ?: snapshot_late_ids__note(template, &batch->body);
		note(batch, SNAPSHOT_NOTE_IDS, &batch->body);
	}
	if (modules_changed)
		read_symbols(&journal->module_symbols, /*of_modules=*/true);
	if (all || modules_changed) {
		note(batch, SNAPSHOT_NOTE_MODULES, &modules->records);
		note(batch, SNAPSHOT_NOTE_SYMBOLS, &journal->module_symbols);
	}
	journal->nr_ids = nr_ids;
	journal->nr_module_changes = modules->nr_changes;
}

/* The next boot may find another file by that name, and the cache goes by build ids. */
static int add_entry(void *arg, const union perf_event *event, const struct snapshot_stamp *stamp)
{
	struct batch *batch = arg;
	struct snapshot_registry *registry = batch->journal->sideband->registry;

	add(batch, stamp, sizeof(*stamp));
	add(batch, event, event->header.size);
	if (!batch->err && event->header.type == PERF_RECORD_MMAP2) {
		void *copy = batch->body.buf + batch->body.len - event->header.size;

		batch->lacks_ids |= !snapshot_registry__identify(registry, copy) && !stamp->time;
	}
	return batch->err;
}

static u64 sum_tails(const struct snapshot_rings *rings)
{
	const struct snapshot_ring *ring;
	u64 sum = 0;

	snapshot_rings__for_each(rings, ring)
		sum += ring->page->data_tail;
	return sum;
}

static void note_log(struct batch *batch, u64 position)
{
	const struct snapshot_sideband *sideband = batch->journal->sideband;
	const struct snapshot_log_note log = { sideband->reader.previous, sideband->rings.nr };
	const struct snapshot_entry *entry;
	const struct snapshot_ring *ring;

	add(batch, &log, sizeof(log));
	snapshot_rings__for_each(&sideband->rings, ring) {
		const struct snapshot_tail_row row = { ring->id, ring->page->data_tail };

		add(batch, &row, sizeof(row));
	}
	while ((entry = snapshot_history__next(&sideband->history, &position)))
		add_entry(batch, &entry->event, &entry->stamp);
	note(batch, SNAPSHOT_NOTE_LOG, &batch->body);

	batch->journal->position = position;
	batch->journal->tails = sum_tails(&sideband->rings);
}

static void note_processes(struct batch *batch, const struct snapshot_tasks *tasks, u64 horizon)
{
	const struct snapshot_processes_note head = {
		horizon, tasks->lost_until, tasks->incomplete,
	};
	struct hashmap_entry *entry;
	size_t bucket;

	add(batch, &head, sizeof(head));
	hashmap__for_each_entry((&tasks->processes), entry, bucket) {
		const struct snapshot_process *process = entry->pvalue;
		const struct snapshot_process_row row = {
			process->pid, process->since, process->unresolved_from,
		};

		add(batch, &row, sizeof(row));
	}
	note(batch, SNAPSHOT_NOTE_PROCESSES, &batch->body);
}

/* All of the log but its newest @log_bytes goes into the state. */
static void note_history(struct batch *batch, u64 log_bytes)
{
	const struct snapshot_history *history = &batch->journal->sideband->history;
	u64 position = history->tail, horizon = history->horizon;
	struct snapshot_tasks tasks;
	int err = snapshot_tasks__copy(&tasks, &history->tasks) ?:
		  snapshot_kernel_objects__replay(&history->objects, add_entry, batch);

	while (!err && history->head - position > log_bytes) {
		const struct snapshot_entry *entry = snapshot_history__next(history, &position);

		horizon = max(horizon, entry->stamp.time);
		err = snapshot_entry__is_of_task(&entry->event) ?
		      snapshot_history__apply(&tasks, &entry->event, entry->stamp.time) :
		      add_entry(batch, &entry->event, &entry->stamp);
	}
	batch->err = err ?: snapshot_tasks__replay(&tasks, NULL, add_entry, batch);
	note(batch, SNAPSHOT_NOTE_STATE, &batch->body);
	note_processes(batch, &tasks, horizon);
	snapshot_tasks__clear(&tasks);
	note_log(batch, position);
}

/* With no state and no tails, recovery knows only the tasks that the sideband rings tell of. */
static void note_no_history(struct batch *batch)
{
	const struct snapshot_processes_note head = { .incomplete = true };
	const struct snapshot_log_note log = { };

	add(batch, &head, sizeof(head));
	note(batch, SNAPSHOT_NOTE_PROCESSES, &batch->body);
	add(batch, &log, sizeof(log));
	note(batch, SNAPSHOT_NOTE_LOG, &batch->body);
}

/* It leaves half of its half for what is to come. */
static int try_checkpoint(struct snapshot_journal *journal, u64 log_bytes)
{
	struct batch batch = { journal, .generation = journal->generation + 1 };
	const u64 half = half_size(journal);
	int written;

	note(&batch, SNAPSHOT_NOTE_STATUS, &journal->status);
	note_changes(&batch, /*all=*/true);
	if (journal->lacks_tasks)
		note_no_history(&batch);
	else
		note_history(&batch, log_bytes);

	written = finish(&batch, journal->start + batch.generation % 2 * half,
			 journal->lacks_tasks ? half : half / 2);
	if (written < 0)
		return written;

	journal->generation++;
	journal->used = written;
	journal->renew_at = batch.lacks_ids || journal->lacks_tasks ? rdclock() + RENEW_NS :
								      UINT64_MAX;
	return 0;
}

static int checkpoint(struct snapshot_journal *journal)
{
	journal->lacks_tasks = false;
	if (!try_checkpoint(journal, half_size(journal)) || !try_checkpoint(journal, 0))
		return 0;

	if (!journal->warned)
		pr_warning("--snapshot-persist: the tasks' names and mappings do not fit, so a crash would lose them; reserve more memory\n");
	journal->warned = true;
	journal->lacks_tasks = true;
	journal->renew_at = rdclock() + RENEW_NS;
	return try_checkpoint(journal, 0);
}

static int append(struct snapshot_journal *journal, bool status_changed)
{
	const struct snapshot_sideband *sideband = journal->sideband;
	struct batch batch = { journal, .generation = journal->generation, .hurried = true };
	const u64 half = half_size(journal);
	int written;

	if (status_changed)
		note(&batch, SNAPSHOT_NOTE_STATUS, &journal->status);
	note_changes(&batch, /*all=*/false);
	if (journal->position != sideband->history.head ||
	    journal->tails != sum_tails(&sideband->rings))
		note_log(&batch, journal->position);

	written = finish(&batch, journal->start + batch.generation % 2 * half + journal->used,
			 half - journal->used);
	journal->used += max(written, 0);
	return min(written, 0);
}

/* The capture's lock is never held with the sideband's. */
static int step(struct snapshot_journal *journal)
{
	struct snapshot_sideband *sideband = journal->sideband;
	const bool status_changed = update_status(journal), is_due = rdclock() >= journal->renew_at;
	int err = 0;

	mutex_lock(&sideband->lock);
	if (is_due || (!journal->lacks_tasks && (journal->position < sideband->history.tail ||
						 append(journal, status_changed))))
		err = checkpoint(journal);
	mutex_unlock(&sideband->lock);
	return err;
}

int snapshot_journal__start(struct snapshot_journal *journal, struct snapshot_run_note *run)
{
	struct snapshot_sideband *sideband = journal->sideband;

	mutex_lock(&sideband->lock);
	sideband->module_look_ns = MODULE_LOOK_NS;
	if (sideband->next_module_look != UINT64_MAX)
		sideband->next_module_look = 0;
	mutex_unlock(&sideband->lock);

	run->version = SNAPSHOT_NOTES_VERSION;
	snapshot_run_note__identify(run);
	return write_fixed(journal, run) ?: step(journal);
}

void snapshot_journal__step(struct snapshot_journal *journal)
{
	if (journal->generation)
		step(journal);
}

void snapshot_journal__exit(struct snapshot_journal *journal)
{
	strbuf_release(&journal->status);
	strbuf_release(&journal->module_symbols);
	journal->generation = 0;
}
