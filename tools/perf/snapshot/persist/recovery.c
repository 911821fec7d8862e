// SPDX-License-Identifier: GPL-2.0
/* The recorder's parts are put together again from its notes, and its own writer does the rest. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <sys/mman.h>

#include "util/evlist.h"
#include "util/record.h"
#include "util/session.h"
#include "snapshot/base/fd-path.h"
#include "snapshot/base/task.h"
#include "snapshot/events/configure.h"
#include "snapshot/file/perf-data.h"
#include "snapshot/file/template.h"
#include "snapshot/binaries/cache.h"
#include "snapshot/history/kernel-functions.h"
#include "snapshot/history/sideband.h"
#include "snapshot/capture/snapshot.h"
#include "snapshot/output/records.h"
#include "snapshot/output/rounds.h"
#include "snapshot/persist/event-notes.h"
#include "snapshot/persist/image.h"
#include "snapshot/persist/notes.h"
#include "snapshot/persist/old-history.h"
#include "snapshot/persist/old-rings.h"
#include "snapshot/persist/recovery.h"

/* The log is folded beyond this, and the oldest samples of what it told of have no names. */
#define LOG_MAX		SZ_256M

/* The time of a seal is of another clock, which the notes may lag behind. */
#define SEAL_SLACK_NS	(24 * 3600ULL * NSEC_PER_SEC)

/* No machine that is recorded has been up this long. */
#define UPTIME_MAX_NS	BIT_ULL(60)

struct recovery {
	const struct snapshot_region_image *image;
	struct snapshot_registry *registry;
	struct snapshot_notes notes;
	struct strbuf body;		/* of the note that is being read */

	struct snapshot_run_note run;
	struct strbuf status;		/* struct snapshot_status_note */
	struct strbuf symbols, module_symbols;
	struct snapshot_clock clock;
	struct snapshot_events events;
	struct snapshot_template template;
	struct snapshot_sideband sideband;
	struct snapshot_old_history history;
	struct snapshot *snapshot;
};

static int keep(struct strbuf *kept, const struct strbuf *body)
{
	kept->len = 0;
	return strbuf_add(kept, body->buf, body->len);
}

static int read_run(struct recovery *rec)
{
	const struct perf_persist_header *header = &rec->image->header;
	const char *start = rec->image->data + header->notes;
	struct snapshot_run_note now = { };

	rec->notes = (struct snapshot_notes){ start, .end = start + header->notes_size };
	if (snapshot_notes__next(&rec->notes, &rec->body) != SNAPSHOT_NOTE_RUN)
		return memchr_inv(start, 0, header->notes_size) ? -EINVAL : -ENODATA;

	memcpy(&rec->run, rec->body.buf, min(rec->body.len, sizeof(rec->run)));
	if (rec->run.version != SNAPSHOT_NOTES_VERSION)
		return -EPROTO;
	if (rec->run.kernel_id_size > BUILD_ID_SIZE)
		return -EINVAL;

	snapshot_run_note__identify(&now);
	rec->history.same_boot = !memcmp(now.boot_id, rec->run.boot_id, sizeof(now.boot_id));
	rec->registry->build_ids = rec->run.build_ids;
	rec->registry->save = rec->run.build_ids && rec->run.cache_size;
	rec->registry->quota = rec->run.cache_size;

	/* Our own vdso would give wrong names to another kernel's. */
	if (memcmp(now.kernel_id, rec->run.kernel_id, sizeof(now.kernel_id)))
		rec->registry->holder.vdso.size = 0;
	return 0;
}

/* The prologue comes after the last event. */
static int begin_template(struct recovery *rec)
{
	struct evlist *evlist = rec->events.lists[SNAPSHOT_RECORDED];
	const struct record_opts opts = { .use_clockid = true, .clockid = rec->run.clockid };
	int err;

	if (rec->template.session || evlist__empty(evlist) || !evlist__valid_sample_type(evlist) ||
	    !snapshot_old_records__are_sound(&rec->body))
		return -EINVAL;

	err = snapshot_template__init(&rec->template, evlist, &opts);
	if (err)
		return err;

	bitmap_zero(rec->template.session->header.adds_features, HEADER_FEAT_BITS);
	return keep(&rec->template.prologue, &rec->body);
}

static int add_feature(struct recovery *rec)
{
	const u64 *feat = (const void *)rec->body.buf;

	if (!rec->template.session || rec->body.len < sizeof(*feat))
		return -EINVAL;
	if (*feat < HEADER_FIRST_FEATURE || *feat >= HEADER_LAST_FEATURE)
		return 0;

	perf_header__set_feat(&rec->template.session->header, *feat);
	return strbuf_add(&rec->template.features[*feat], feat + 1, rec->body.len - sizeof(*feat));
}

static int read_fixed(struct recovery *rec)
{
	struct evlist *evlist = rec->events.lists[SNAPSHOT_RECORDED];
	int err = 0;

	while (!err) {
		switch (snapshot_notes__next(&rec->notes, &rec->body)) {
		case 0:
			return -EINVAL;
		case SNAPSHOT_NOTE_HALVES:
			return rec->template.session ? 0 : -EINVAL;
		case SNAPSHOT_NOTE_EVENT:
			err = rec->template.session ? -EINVAL :
						      snapshot_event__recover(evlist, &rec->body);
			break;
		case SNAPSHOT_NOTE_SWITCHES:
			err = snapshot_switch_formats__recover(&rec->events.switches, &rec->body);
			break;
		case SNAPSHOT_NOTE_PROLOGUE:
			err = begin_template(rec);
			break;
		case SNAPSHOT_NOTE_FEATURE:
			err = add_feature(rec);
			break;
		case SNAPSHOT_NOTE_SYMBOLS:
			err = keep(&rec->symbols, &rec->body);
			break;
		default:
			break;
		}
	}
	return err;
}

/* Returns the bytes of the log that the half has, or 0 if its checkpoint is not whole. */
static u64 survey_half(struct recovery *rec, struct snapshot_notes half, struct strbuf *status)
{
	u64 bytes = 0;
	u32 type;

	while ((type = snapshot_notes__next(&half, &rec->body))) {
		if (type == SNAPSHOT_NOTE_LOG)
			bytes += rec->body.len;
		if (type == SNAPSHOT_NOTE_STATUS && keep(status, &rec->body))
			return 0;
	}
	return status->len >= sizeof(struct snapshot_status_note) ? bytes : 0;
}

/* Leaves the notes at the newest half that is whole, and returns the bytes of its log. */
static u64 choose_half(struct recovery *rec)
{
	const size_t size = round_down((rec->notes.end - rec->notes.at) / 2, sizeof(u64));
	struct snapshot_notes halves[2];
	u64 bytes = 0;

	if (size < sizeof(struct snapshot_note))
		return 0;

	for (int i = 0; i < 2; i++) {
		const struct snapshot_note *first = (const void *)rec->notes.at + i * size;

		halves[i] = (struct snapshot_notes){
			(const char *)first, (const char *)first + size, first->generation,
		};
	}
	for (int i = 0; i < 2 && !bytes; i++) {
		rec->notes = halves[i ^ (halves[1].generation > halves[0].generation)];
		rec->status.len = 0;
		bytes = survey_half(rec, rec->notes, &rec->status);
	}
	return bytes;
}

static int read_half(struct recovery *rec)
{
	struct strbuf *body = &rec->body;
	int err = 0;

	while (!err) {
		switch (snapshot_notes__next(&rec->notes, body)) {
		case 0:
			return 0;
		case SNAPSHOT_NOTE_IDS:
			err = snapshot_late_ids__recover(&rec->template, body);
			break;
		case SNAPSHOT_NOTE_MODULES:
			err = snapshot_old_records__are_sound(body) ?
			      keep(&rec->sideband.modules.records, body) : -EINVAL;
			break;
		case SNAPSHOT_NOTE_SYMBOLS:
			err = keep(&rec->module_symbols, body);
			break;
		case SNAPSHOT_NOTE_STATE:
			err = snapshot_old_history__add_state(&rec->history, body);
			break;
		case SNAPSHOT_NOTE_PROCESSES:
			err = snapshot_old_history__add_processes(&rec->history, body);
			break;
		case SNAPSHOT_NOTE_LOG:
			err = snapshot_old_history__add_log(&rec->history, body);
			break;
		default:
			break;
		}
	}
	return err;
}

static u64 to_wall(const struct recovery *rec)
{
	return ((const struct snapshot_status_note *)rec->status.buf)->to_wall;
}

/* The old clock is made to go on from where it stood, in step with the time of day. */
static int read_history(struct recovery *rec)
{
	const u64 log_bytes = choose_half(rec);

	if (!log_bytes)
		return -EINVAL;

	rec->clock = (struct snapshot_clock){ true, CLOCK_REALTIME, -to_wall(rec) };
	rec->history.sideband = &rec->sideband;
	return snapshot_sideband__init_old(&rec->sideband, &rec->clock, &rec->events, rec->registry,
					   &rec->template,
					   min_t(u64, log_bytes + rec->image->size / 2, LOG_MAX)) ?:
	       read_half(rec) ?: snapshot_old_history__add_rings(&rec->history, rec->image);
}

/* The file has the names that its samples need. The cache's copy is for other readers. */
static int use_old_symbols(struct recovery *rec)
{
	const int fd = memfd_create("perf-kallsyms", MFD_CLOEXEC);
	struct snapshot_save save = {
		.kind = SNAPSHOT_SAVE_KALLSYMS, .quota = rec->registry->quota,
		.mark = { rec->registry->nonce, rec->registry->pass },
	};
	int err = 0;

	if (fd < 0)
		return -errno;
	if (writen(fd, rec->symbols.buf, rec->symbols.len) < 0 ||
	    writen(fd, rec->module_symbols.buf, rec->module_symbols.len) < 0)
		err = -errno;

	snapshot_kernel_functions__read(snapshot_fd_path(fd).s);
	build_id__init(&save.id, rec->run.kernel_id, rec->run.kernel_id_size);
	if (!err && rec->registry->save && save.id.size && rec->symbols.len &&
	    !snapshot_cache__find(&save))
		snapshot_cache__add_file(&save, "[kernel.kallsyms]", fd);
	close(fd);
	return err;
}

static int add_losses(struct recovery *rec)
{
	const struct snapshot_status_note *status = (const void *)rec->status.buf;
	struct snapshot_info *info = &rec->snapshot->info;
	const struct snapshot_loss unsealed = {
		SNAPSHOT_LOSS_UNSEALED, -1, info->head.end, info->head.end, .amount = 1,
	};
	const u32 state = rec->image->header.status.state;
	int err = 0;

	for (size_t i = 0; i < (rec->status.len - sizeof(*status)) / sizeof(*status->missed); i++) {
		struct snapshot_loss loss = status->missed[i];

		loss.to = loss.to ?: max(loss.from, info->head.end);
		loss.amount = loss.to - loss.from;
		err = err ?: snapshot_info__add_loss(info, &loss);
	}
	if (state != PERF_PERSIST_SEALED && state != PERF_PERSIST_CLOSED)
		err = err ?: snapshot_info__add_loss(info, &unsealed);
	return err;
}

static void describe_end(const struct perf_persist_status *status, struct snapshot_info *info)
{
	if (status->state == PERF_PERSIST_CLOSED) {
		info->detail = strdup("after its recorder had died");
	} else if (!status->reason) {
		info->incident.kind = SNAPSHOT_INCIDENT_RESET;
	} else if (status->reason == PERF_PERSIST_PANIC) {
		info->incident.kind = SNAPSHOT_INCIDENT_PANIC;
		info->texts[SNAPSHOT_TEXT_BEGIN] = strdup(status->text);
	} else {
		info->incident.kind = SNAPSHOT_INCIDENT_RESTART;
	}
}

/* Nothing but its last record says when a machine was reset. */
static int make_snapshot(struct recovery *rec)
{
	const struct perf_persist_status *status = &rec->image->header.status;
	const bool is_dated = status->state != PERF_PERSIST_LIVE;
	const u64 sealed = status->wall_time - to_wall(rec);
	struct snapshot_profile profile = {
		.filter = rec->run.filter, .pid = rec->run.pid, .other_pids = rec->run.other_pids,
	};
	struct snapshot_info *info;
	int err;

	rec->snapshot = snapshot__new(SNAPSHOT_CAUSE_RECOVERED, NULL, 0);
	if (!rec->snapshot)
		return -ENOMEM;

	info = &rec->snapshot->info;
	info->head.end = rec->run.started;
	err = snapshot__add_old_rings(rec->snapshot, rec->image, rec->template.evlist,
				      rec->run.started,
				      is_dated && sealed < UPTIME_MAX_NS ? sealed + SEAL_SLACK_NS :
									   UPTIME_MAX_NS);
	if (is_dated && sealed < UPTIME_MAX_NS)
		info->head.end = max(info->head.end, sealed);
	info->head.time = info->head.end;
	info->head.wall_time = info->head.end + to_wall(rec);
	describe_end(status, info);

	profile.time = info->head.end;
	if (!err && rec->run.has_profile)
		err = strbuf_add(&info->tables[SNAPSHOT_TABLE_PROFILE], &profile, sizeof(profile));
	return err ?: add_losses(rec);
}

static int write_records(struct snapshot_records *records, int fd)
{
	struct snapshot_perf_data file;

	snapshot_perf_data__begin(&file, records->template, fd, 0, NULL, /*is_chunk=*/false);
	snapshot_records__write(records, &file);
	file.err = file.err ?: snapshot_records__add_counted(records) ?:
		   snapshot_records__add_names(records);
	snapshot_info__drop_old_losses(&records->snapshot->info);
	return snapshot_perf_data__finish(&file, &records->snapshot->info);
}

static int write_file(struct recovery *rec, int fd)
{
	struct snapshot_records records;
	int err;

	snapshot_records__init(&records, rec->snapshot, &rec->sideband, NULL, &rec->body,
			       rec->run.started);
	err = snapshot_records__gather(&records) ?: write_records(&records, fd);
	snapshot_records__finish(&records, !err);
	return err;
}

int snapshot_region_image__recover(const struct snapshot_region_image *image,
				   struct snapshot_registry *registry, int fd)
{
	struct recovery rec = { .image = image, .registry = registry };
	struct evlist *evlist = evlist__new();
	int err = -ENOMEM;

	rec.events.lists[SNAPSHOT_RECORDED] = evlist;
	if (evlist)
		err = read_run(&rec) ?: read_fixed(&rec) ?: read_history(&rec) ?:
		      use_old_symbols(&rec) ?: make_snapshot(&rec) ?: write_file(&rec, fd);

	if (rec.snapshot)
		snapshot__delete(rec.snapshot);
	snapshot_sideband__exit(&rec.sideband);
	snapshot_template__exit(&rec.template);
	evlist__put(evlist);
	strbuf_release(&rec.history.tails);
	strbuf_release(&rec.module_symbols);
	strbuf_release(&rec.symbols);
	strbuf_release(&rec.status);
	strbuf_release(&rec.body);
	return err;
}
